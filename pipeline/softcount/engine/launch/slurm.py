"""Workers as Slurm jobs. Only a cluster file of that kind imports this, since it needs the `slurm` extra."""

from typing import Any

from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed.core import Status

from softcount.engine.watcher import Watcher
from softcount.errors import RunError


class Job(SLURMJob):
    """Dask submits a job in the background, where a refusal is only logged. This one keeps it, to be told once."""

    refusal: str | None = None

    async def start(self) -> None:
        try:
            await super().start()  # type: ignore[no-untyped-call]
        except (OSError, RuntimeError, ValueError) as error:  # sbatch is missing, says no, or gives no job id
            complaint = str(error).rpartition("stderr:")[2].strip() or str(error)
            self.refusal = " ".join(complaint.split()).rstrip(".")
            self.status = Status.running  # Dask asserts this of every job that it has started


class SlurmCluster(SLURMCluster):
    job_cls = Job

    def confirm_submission(self, watcher: Watcher) -> None:
        """Wait for sbatch to answer for each job. The run goes on if any was accepted."""
        self.sync(self._submitted)  # type: ignore[no-untyped-call]
        refusals = [job.refusal for job in self.workers.values() if job.refusal]
        if refusals and len(refusals) == len(self.workers):
            raise RunError(
                f"No job could be submitted to Slurm ({refusals[0]}). "
                "Run this where sbatch works, and check the cluster file's [options]."
            )
        if refusals:
            watcher.note(f"Slurm refused {len(refusals)} of {len(self.workers)} jobs ({refusals[0]}).")

    async def _submitted(self) -> Any:
        return await self
