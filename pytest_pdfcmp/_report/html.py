"""Renders the HTML report from the templates beside this file."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import jinja2

from pytest_pdfcmp._model.changes import Comparison
from pytest_pdfcmp._model.escaping import counted, printable, shortened
from pytest_pdfcmp._report.message import headline
from pytest_pdfcmp._report.views import PageView


class Section(NamedTuple):
    """One comparison's part of the report, with what the list of all of them shows."""

    id: str
    title: str
    score: float
    html: str


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pytest_pdfcmp._report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"printable": printable, "shortened": shortened, "counted": counted}
    return environment.get_template(name)


def render_section(
    key: str,
    title: str,
    subject: str,
    comparison: Comparison,
    views: Sequence[PageView],
    commands: Sequence[str] = (),
    pdf: str = "",
) -> str:
    return _template("section.html").render(
        key=key,
        title=title,
        headline=headline(comparison, subject),
        comparison=comparison,
        is_unapproved=any(change.kind == "snapshot" for change in comparison.changes),
        views=views,
        commands=commands,
        pdf=pdf,
    )


def render_report(title: str, sections: Sequence[Section]) -> str:
    return _template("report.html").render(title=title, sections=sections)
