"""The pydantic state of a run: reading and writing its keys, validated updates, and the Context that nodes get."""
