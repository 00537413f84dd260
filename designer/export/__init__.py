"""Ways for a graph to leave the notebook: as pictures, data, code and tests."""
