"""report.html: one page that needs no network. The template escapes all that it is given."""

from typing import Any

from jinja2 import Environment, PackageLoader

from softcount.report.drawing import draw
from softcount.report.progress import progress
from softcount.report.summary import Summary


def render(verb: str, summary: Summary, metrics: dict[str, Any], job: str) -> str:
    templates = Environment(loader=PackageLoader("softcount.report", "."), autoescape=True, trim_blocks=True)
    drawings = list(map(draw, [*progress(metrics), *summary.figures]))
    return templates.get_template("page.html").render(verb=verb, summary=summary, drawings=drawings, job=job)
