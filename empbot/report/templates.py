"""HTML templates, in which everything is escaped unless it is marked."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_TEMPLATES = Environment(
    loader=PackageLoader("empbot", "report"), autoescape=True, undefined=StrictUndefined
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def highlighted(text: str, spans: Iterable[tuple[int, int, str]]) -> Markup:
    """Each span has a start, an end and a CSS class. Where they overlap, the later one wins."""
    classes = [""] * len(text)
    for start, end, name in spans:
        classes[start:end] = [name] * (end - start)
    runs = (
        (name, "".join(character for character, _ in run))
        for name, run in groupby(zip(text, classes, strict=True), lambda pair: pair[1])
    )
    mark = Markup('<mark class="{}">{}</mark>')
    return Markup("").join(mark.format(name, part) if name else part for name, part in runs)
