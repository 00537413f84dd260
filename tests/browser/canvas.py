"""The canvas as a user meets it. cytoscape is asked only where things are drawn; every action is real input."""

import json

from playwright.sync_api import expect

CY = "graph._cyreg.cy"


def element_id(name):
    """`"draft"` is a node, `"State/notes"` a key, and a pair of those the link from the first to the second."""
    if isinstance(name, int):
        return f"scope:{name}"
    if isinstance(name, str):
        return f"key:{name.removeprefix('State/')}" if name.startswith("State/") else f"node:{name}"
    source, target = name
    if source.startswith("State/"):
        sort, parts = "binding", [target, source.removeprefix("State/"), "read", 0]
    elif target.startswith("State/"):
        sort, parts = "binding", [source, target.removeprefix("State/"), "write", 0]
    else:
        sort, parts = "edge", [source, target]
    return f"{sort}:{json.dumps(parts, separators=(',', ':'), ensure_ascii=False)}"


class Canvas:
    def __init__(self, notebook, widget=None):
        self.page = notebook.page
        self.widget = widget or notebook.widget
        self.surface = self.widget.get_by_role("application", name="Canvas")
        self.properties = self.widget.get_by_role("tabpanel", name="Properties")
        self._graph = self.widget.locator(".dz-graph")

    def ask(self, function, arg=None):
        """Call a JavaScript function of `(cy, arg)`."""
        return self._graph.evaluate(f"(graph, arg) => ({function})({CY}, arg)", arg)

    def wait_until(self, function, arg=None):
        self.page.wait_for_function(
            f"([graph, arg]) => graph._cyreg && ({function})({CY}, arg)",
            arg=[self._graph.element_handle(), arg],
            timeout=20_000,
        )

    def expect(self, name, marked=None, present=True):
        """Wait until an element is drawn, with a mark such as "paused", "taken" or "faulty"; or until it is not."""
        self.wait_until(
            """(cy, [id, mark, present]) => {
                const element = cy.getElementById(id);
                return (element.nonempty() && (!mark || element.hasClass(mark))) === present;
            }""",
            [element_id(name), marked, present],
        )

    def expect_selected(self, *names):
        self.wait_until(
            "(cy, ids) => JSON.stringify(cy.$(':selected').map(each => each.id()).sort()) === JSON.stringify(ids)",
            sorted(map(element_id, names)),
        )

    def expect_bindings(self, *names):
        """Wait until these bindings are in sight, and no others."""
        self.wait_until(
            "(cy, ids) => `${cy.$('.binding:visible').map(each => each.id()).sort()}` === `${ids}`",
            sorted(map(element_id, names)),
        )

    def label(self, name):
        self.expect(name)
        return self.ask("(cy, id) => cy.getElementById(id).data('label')", element_id(name))

    def positions(self):
        """The centre of each node and key in the graph's own coordinates, by element id."""
        found = self.ask("cy => cy.nodes().map(node => [node.id(), node.position('x'), node.position('y')])")
        return {id_: (round(x), round(y)) for id_, x, y in found}

    def point(self, name, part="middle"):
        """Where on the page an element is. A box also has a "grip" and a "corner"; a link a "source" and "target"."""
        self.expect(name)
        if self.ask("(cy, id) => !cy.getElementById(id).visible()", element_id(name)):
            self.select(next(end for end in name if not end.startswith("State/")))  # That shows its bindings.
        self.surface.scroll_into_view_if_needed()
        x, y = self.ask(
            """(cy, [id, part]) => {
                const element = cy.getElementById(id);
                if (element.isEdge()) {
                    const at = { middle: "Midpoint", source: "SourceEndpoint", target: "TargetEndpoint" }[part];
                    const { x, y } = element[`rendered${at}`]();
                    return [x, y];
                }
                const { x, y } = element.renderedPosition();
                const [right, down] = [element.renderedWidth() / 2, element.renderedHeight() / 2];
                return { middle: [x, y], grip: [x + right, y], corner: [x - right + 2, y - down + 2] }[part];
            }""",
            [element_id(name), part],
        )
        box = self.surface.bounding_box()
        assert 0 < x < box["width"] and 0 < y < box["height"], f"{name} is out of sight: {x, y} in {box}"
        return box["x"] + x, box["y"] + y

    def spot(self, across, down):
        """A point of the page, as shares of the canvas's width and height."""
        self.surface.scroll_into_view_if_needed()
        box = self.surface.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click(self, name, **options):
        self.page.mouse.click(*self.point(name), **options)

    def select(self, name, *others):
        self.click(name)
        self.expect_selected(name)
        self.page.keyboard.down("Shift")
        for other in others:
            self.click(other)
        self.page.keyboard.up("Shift")
        self.expect_selected(name, *others)

    def double_click(self, name):
        self.page.mouse.dblclick(*self.point(name))

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=4)
        mouse.up()

    def connect(self, source, target):
        """Drag from one node or key to another, and wait for the link."""
        self.drag(self.point(source, "grip"), self.point(target))
        self.expect_selected((source, target))

    def toggle_breakpoint(self, node):
        self.page.mouse.click(*self.point(node, "corner"))

    def add_node(self, text, name=None):
        self.widget.get_by_role("button", name="Add node", exact=True).click()
        self.type(text)
        self.expect_selected(name or text)

    def type(self, text):
        """Type in the box that has just opened over the canvas, and press Enter."""
        expect(self.widget.locator(".dz-canvas input:focus")).to_be_visible()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def field(self, label):
        return self.properties.get_by_label(label, exact=True)

    def fill(self, label, text):
        """Set one of the Properties."""
        self.field(label).fill(text)
        self.field(label).press("Enter")
