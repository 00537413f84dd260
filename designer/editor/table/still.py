"""The table as a saved notebook carries it, for viewers that have no kernel."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from designer.editor.previews.summary import clip, counted, printable
from designer.editor.table.flow import FlowPicture
from designer.editor.table.reading import sheet_of
from designer.editor.table.sheet import Tabled
from designer.export.drawing import as_output

MOST_ROWS = 30
_LONGEST = 120

_TEMPLATES = Environment(
    loader=PackageLoader("designer.editor.table", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def still_table(tabled: Tabled) -> str:
    """As HTML with no styles, which GitHub would drop."""
    sheet, picture, notes = sheet_of(tabled), None, []
    if (results := sheet.routed) is not None:
        svg = FlowPicture().still(results)
        picture = svg and as_output(svg, sheet.title)["text/html"]
        failures = results.failure_counts.most_common()
        notes = [f"{counted(rows, 'row')} failed at {'.'.join(path)}." for path, rows in failures]
    shown = sheet.lines[:MOST_ROWS]
    rows = [[clip(column.cell(line.item).text, _LONGEST) for column in sheet.columns] for line in shown]
    template = _TEMPLATES.get_template("still.html.j2")
    return printable(template.render(sheet=sheet, picture=picture, notes=[*notes, *sheet.notes], rows=rows))
