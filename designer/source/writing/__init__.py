"""Turn edits into replacements in the text, and check that the result reads as the edit meant."""
