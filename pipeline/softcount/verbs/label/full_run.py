"""The full job on the whole corpus. It is a process of its own, so labelling goes on beside it."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.active.folder import Folder
from softcount.active.work import Work
from softcount.corpus.writing.plain import write_csv
from softcount.errors import InputError
from softcount.jobs.values import job_text
from softcount.store.place import Place
from softcount.store.runs.status import current_status
from softcount.verbs.label.jobs import class_names, learning_job, reading_of_data
from softcount.verbs.label.spec import Spec

STOPPING_SECONDS = 10


@dataclass(frozen=True)
class RunProgress:
    state: str  # none, running, finished or failed
    text: str = ""  # what it is doing, or why it failed
    done: float | None = None  # the share of its present pass or loop
    has_results: bool = False  # of this run or an earlier one


class FullRun:
    def __init__(self, job: Spec, folder: Folder, data: pa.Table | None) -> None:
        """`data` is the corpus, if no file holds it."""
        self._job, self._folder, self._data = job, folder, data
        self.place = Path(folder.place.url, "run")
        self._inputs, self._log = Path(folder.place.url, "run-input"), Path(folder.place.url, "run.log")
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, work: Work) -> None:
        """A job refuses input that changes while it runs, so it is given a copy of the answers."""
        if self.progress().state == "running":
            raise InputError("The full job is running already.")
        if not work.labelled and not class_names(self._job, work):
            raise InputError("Label some rows first.")
        job, layout = self._job, self._folder.layout
        self._inputs.mkdir(exist_ok=True)
        labelled = self._inputs / layout.form.file.replace("labels", "answers")
        self._folder.write_answers(work, Place.at(str(labelled)))
        values = {"data": job.data, "labelled": labelled, "out": self.place, "keep_columns": job.keep_columns}
        values |= {"scheduler": job.scheduler, "workers": job.workers, **reading_of_data(job)}
        for name, table in (("data", self._data), ("class_names", class_names(job, work))):
            if table is not None:
                pq.write_table(table, file := self._inputs / f"{name}.parquet")
                values[name] = (file,)
        (job_file := self._inputs / "job.toml").write_text(job_text(learning_job(job, **values)), "utf-8")
        with self._log.open("wb") as log:
            command = [sys.executable, "-P", "-m", "softcount", "run", str(job_file), "--overwrite"]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def progress(self) -> RunProgress:
        exit_status = self._process.poll() if self._process else None
        status, has_results = current_status(self._folder.place / "run"), (self.place / "metrics.json").exists()
        if status and status.active:
            done = status.round / status.rounds if status.rounds else None
            done = status.shards_done / status.shards if status.current_pass and status.shards else done
            return RunProgress("running", status.stage or "", done)
        if self._process and exit_status is None:
            return RunProgress("running")
        if exit_status:
            last = self._log.read_text("utf-8", "replace").rpartition("softcount: ")
            return RunProgress("failed", last[2].strip() if last[1] else f"See {self._log}.", None, has_results)
        return RunProgress("finished" if has_results else "none", has_results=has_results)

    def wait(self) -> RunProgress:
        if self._process:
            self._process.wait()
        return self.progress()

    def stop(self) -> None:
        if self._process and self._process.poll() is None:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOPPING_SECONDS)

    def write_predictions(self, stream: IO[bytes]) -> None:
        """As one CSV file."""
        parts = sorted((self.place / "predictions").glob("*.parquet"))
        if not parts:
            raise InputError("The full job has written no predictions yet.")
        write_csv(map(pq.read_table, parts), pq.read_schema(parts[0]), stream)
