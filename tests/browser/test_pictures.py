from playwright.sync_api import expect

GRAPH = """\
import threading
from designer import Define, E, V

go = threading.Event()

with Define("support", type="decision") as Support:
    V("triage", str.lower, inputs=["Start"], outputs=["State/topic", "draft", ("End", lambda topic: topic == "spam")])
    V("draft", lambda text, topic: go.wait() and text, inputs=["State/topic(topic)"], outputs=["review"])
    V("review", outputs=[("confirm", bool), "draft"])
    V("confirm", is_break=True, outputs=["End"])
"""
CYTOSCAPE = "document.querySelector('.custom-widget')?._cyreg?.cy"


def expect_marked(notebook, selector, ids):
    notebook.page.wait_for_function(
        f"""([selector, ids]) => {CYTOSCAPE}?.elements(selector)
            .map(each => each.isNode() ? each.id() : each.data("source") + ">" + each.data("target"))
            .sort().join(" ") === ids""",
        arg=[selector, ids],
    )


def test_the_cytoscape_view_follows_a_run_and_a_drawing_survives_in_an_untrusted_notebook(open_notebook):
    notebook = open_notebook(GRAPH, "Support.draw()", "run = Support()\nrun.to_cytoscape()")
    expect_marked(notebook, "node", "End Start State/topic confirm draft review triage")
    notebook.evaluate("threading.Thread(target=run.run_all, args=['Refund']).start()")
    expect_marked(notebook, ".active", "draft")
    notebook.evaluate("go.set()")
    expect_marked(notebook, ".waiting", "confirm")
    expect_marked(notebook, ".taken", "Start>triage draft>review review>confirm triage>draft")
    notebook.screenshot("waiting", whole_page=True)

    # Any change made outside Jupyter breaks the signature by which it trusts a notebook.
    notebook.save()
    notebook.path.write_text(notebook.path.read_text().replace("import threading", "import  threading"))
    notebook.open()
    assert notebook.page.evaluate("window.jupyterapp.shell.currentWidget.model.cells.get(1).trusted") is False
    picture = notebook.page.get_by_role("img", name="The graph support")
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
