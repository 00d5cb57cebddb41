"""Printing summaries. Users' text is never read as markup or as a control code."""

import re

from rich import box
from rich.console import Console
from rich.table import Table

from softcount.report.summary import Summary


def show(summary: Summary) -> None:
    console = plain_console(stderr=False)
    console.print(printable(summary.answer), style="bold", soft_wrap=True)
    for table in summary.brief_tables:
        drawn = Table(*map(printable, table.header), title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
        for row in table.rows:
            drawn.add_row(*(printable(str(cell)) for cell in row))
        console.print()
        console.print(drawn)
    for note in summary.notes:
        console.print(printable(note), soft_wrap=True)


def printable(text: str) -> str:
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def plain_console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
