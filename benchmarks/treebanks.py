"""The inputs of the tagging benchmarks.

FOLDER holds a folder tag-LANGUAGE for each language, with train.conllu, train-500.conllu (its first 500 sentences),
test.conllu and raw.txt. --raw names the raw text of a language that has no raw.txt.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from softcount.corpus.columns.column import Column
from softcount.corpus.corpus import read_rows
from softcount.jobs.sources import files


@dataclass(frozen=True)
class Treebank:
    language: str
    folder: Path
    raw: Path

    def __getitem__(self, part):
        return self.folder / f"{part}.conllu"

    def rows(self, part):
        return read_rows(files([str(self[part])]), {name: Column((name,), "") for name in ("tokens", "tags")})


def parser(description):
    found = argparse.ArgumentParser(
        description=description, epilog=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    found.add_argument("folder", type=Path)
    found.add_argument("--raw", type=Path)
    found.add_argument("--languages", nargs="+", default=["en", "nl", "sv"])
    return found


def treebanks(options):
    for language in options.languages:
        folder = options.folder / f"tag-{language}"
        if not (raw := next(folder.glob("raw.txt"), options.raw)):
            raise SystemExit(f"{folder} has no raw.txt. Name its raw text with --raw.")
        yield Treebank(language, folder, raw)
