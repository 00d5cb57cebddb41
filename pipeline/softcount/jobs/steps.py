"""Running a chain's steps in order, and skipping those that are done."""

import json
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from softcount.engine.launch.connection import connect
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import input_digests
from softcount.jobs.chain import Chain
from softcount.jobs.options import Job, WritingJob
from softcount.jobs.perform import perform as perform_job
from softcount.jobs.values import key, settings_of
from softcount.report.summary import Summary
from softcount.store.outputs import LEDGER
from softcount.store.place import Place
from softcount.store.runs.claim import claim, contents
from softcount.store.runs.status import recorded_status


def perform(chain: Chain, watcher: Watcher) -> Summary:
    folder = Place.at(chain.out)
    ledger, answers = read_ledger(folder), []
    with claim(folder, watcher) as claimed, ExitStack() as cluster:
        tracker, connected = claimed.watcher, False

        def record() -> None:
            claimed.touch()
            (folder / LEDGER).write(json.dumps(ledger, indent=1).encode())

        for name, job in chain.steps.items():
            tracker.update(step=name, loop=None, round=0, rounds=None, rate=None, seconds_remaining=None)
            if is_done(job, ledger.get(name)):
                tracker.note(f"Step {name} is done already.")
            else:
                tracker.note(f"Step {name}: {job.verb}")
                if not connected:  # so a chain whose steps are all done starts no cluster
                    cluster.enter_context(connect(chain.scheduler, chain.workers, tracker))
                    connected = True
                record()
                made_from = _made_from(job)
                answer = perform_job(job, tracker).answer
                ledger[name] = {"made_from": made_from, "answer": answer} | _outputs(job)
            record()
            answers.append(f"{name}: {ledger[name]['answer']}")
    return Summary("\n".join(answers), [f"Everything is in {chain.out}."])


def read_ledger(folder: Place) -> dict[str, Any]:
    """The record of each finished step, by name: its settings and inputs, the files that it wrote, and its answer."""
    try:
        return dict(json.loads((folder / LEDGER).read())) if contents(folder) else {}
    except (FileNotFoundError, json.JSONDecodeError):
        raise InputError(
            f"{folder} is not empty, and was not written by a chain. Name a new or empty folder."
        ) from None


def is_done(job: Job, entry: dict[str, Any] | None) -> bool:
    if not entry:
        return False
    before, now = entry["made_from"], _made_from(job)
    if before["inputs"] != now["inputs"]:
        return False
    defaults = {key(option.name): option.default for option in fields(job)}
    for name, value in now["settings"].items():
        is_unused = not value or value == defaults.get(name)
        is_new_and_unused = is_unused and name not in before["settings"]  # an earlier softcount did not have it
        if not is_new_and_unused and before["settings"].get(name) != value:
            return False
    left = _outputs(job)
    return left["finished"] == entry["finished"] and set(left["files"]) >= set(entry["files"]) - {"checkpoints"}


def _made_from(job: Job) -> dict[str, Any]:
    return {"settings": settings_of(job), "inputs": input_digests(job)}


def _outputs(job: Job) -> dict[str, Any]:
    if not isinstance(job, WritingJob):
        return {"finished": None, "files": []}
    folder = Place.at(str(job.out))
    if folder.is_file():  # as `predict` may write
        return {"finished": None, "files": [folder.name]}
    status = recorded_status(folder)
    return {"finished": status and status.updated, "files": contents(folder)}
