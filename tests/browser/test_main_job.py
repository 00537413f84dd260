from tests.browser.canvas import Canvas
from tests.browser.main_job import DEMO, debug_to_the_answer, sign_the_reply

GRAPH = 4


def test_the_demo_is_edited_on_the_canvas_then_debugged_to_the_right_answer(open_notebook):
    notebook = open_notebook(DEMO)
    canvas = Canvas(notebook)
    canvas.expect("review")
    notebook.screenshot("opened")

    sign_the_reply(canvas)
    notebook.expect_cell(GRAPH, 'E("add_signature->End")')
    edited = notebook.cell_text(GRAPH)
    assert 'V("add_signature", add_signature)' in edited
    assert "# waits for a person" in edited and "# too curt: try again" in edited
    notebook.screenshot("edited", whole_page=True)

    notebook.restart_and_run_all()
    canvas.expect(("add_signature", "End"))
    assert notebook.cell_text(GRAPH) == edited

    debug_to_the_answer(notebook, canvas)
