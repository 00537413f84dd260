"""Draw, edit and debug LLM-agent graphs in Jupyter."""
