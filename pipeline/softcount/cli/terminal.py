"""Printing summaries. Users' text is never read as markup or as a control code."""

import re

from rich import box
from rich.console import Console
from rich.table import Column, Table

from softcount.report.summary import Summary

FILE_WIDTH = 120  # the most that a table takes in a pipe or a log


def show(summary: Summary) -> None:
    console = plain_console(stderr=False)
    if not console.is_terminal:
        console.width = FILE_WIDTH
    console.print(printable(summary.answer), style="bold", soft_wrap=True)
    for table in summary.brief_tables:
        columns = [Column(printable(name), overflow="fold") for name in table.header]  # A label is never cut short.
        drawn = Table(*columns, box=box.SIMPLE_HEAD)
        for row in table.rows:
            drawn.add_row(*(printable(str(cell)) for cell in row))
        console.print(f"\n{printable(table.title)}", style="italic", soft_wrap=True)
        console.print(drawn)
    for note in summary.notes:
        console.print(printable(note), soft_wrap=True)


def printable(text: str) -> str:
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def plain_console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
