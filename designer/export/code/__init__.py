"""Find the code that a graph needs among a notebook's cells or in a file. Nothing here runs that code."""
