import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_the_shell_shows(open_notebook, app):
    notebook = open_notebook("from designer.widget.frontend import Frontend\nFrontend()", app=app)
    expect(notebook.widget).to_have_attribute("data-status", "idle")
    notebook.tab("Code")
