"""report.html: one page that needs no network. The template escapes all that it is given."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader

from softcount.report.drawing import draw
from softcount.report.progress import progress
from softcount.report.summary import Summary, Table

SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z\d`])")
CODE_SPAN = re.compile(r"`([^`]+)`")


def render(verb: str, summary: Summary, metrics: dict[str, Any], job: str) -> str:
    templates = Environment(loader=PackageLoader("softcount.report", "."), autoescape=True, trim_blocks=True)
    templates.globals["code_span"] = CODE_SPAN
    drawings = list(map(draw, [*progress(metrics), *summary.figures]))
    results = [part if isinstance(part, Table) else draw(part) for part in summary.results]
    page = templates.get_template("page.html")
    opening, *others = summary.answer.split("\n")
    headline, *details = SENTENCE_END.split(opening, maxsplit=1) + others
    return page.render(
        verb=verb, headline=headline, details=details, summary=summary, results=results, drawings=drawings, job=job
    )
