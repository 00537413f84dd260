"""The jinja2 templates beside this file. Markup is escaped; code templates are given text that is already quoted."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

_TEMPLATES = Environment(
    loader=PackageLoader("designer.export"),
    autoescape=select_autoescape(["svg.j2"]),
    undefined=StrictUndefined,
    finalize=lambda value: f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value,
    keep_trailing_newline=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.j2").render(values)
