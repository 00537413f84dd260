"""The editor and debugger as a Jupyter widget. The kernel owns the truth; the browser draws it and sends intents."""
