"""report.html: one page that needs no network. The template escapes all that it is given."""

from jinja2 import Environment, PackageLoader

from softcount.report.summary import Summary


def render(verb: str, summary: Summary, job: str) -> str:
    templates = Environment(loader=PackageLoader("softcount.report", "."), autoescape=True, trim_blocks=True)
    return templates.get_template("page.html").render(verb=verb, summary=summary, job=job)
