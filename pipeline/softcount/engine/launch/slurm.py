"""Workers as Slurm jobs. Only a cluster file of that kind imports this, since it needs the `slurm` extra."""

from dask_jobqueue.slurm import SLURMCluster, SLURMJob

from softcount.engine.dask_internals import mark_started, submission_complaint, submitted_jobs
from softcount.engine.watcher import Watcher
from softcount.errors import RunError


class WorkerJob(SLURMJob):
    """A Slurm job that records why sbatch refused it. Dask submits in the background, and would only log that."""

    refusal: str | None = None

    async def start(self) -> None:
        try:
            await super().start()  # type: ignore[no-untyped-call]
        except (OSError, RuntimeError, ValueError) as error:  # sbatch is missing, says no, or gives no job id
            self.refusal = " ".join(submission_complaint(error).split()).rstrip(".")
            mark_started(self)


class SlurmCluster(SLURMCluster):
    job_cls = WorkerJob

    def confirm_submission(self, watcher: Watcher) -> None:
        """Wait for sbatch to answer for each job. The run goes on if any was accepted."""
        outcomes = [job.refusal for job in submitted_jobs(self)]
        refusals = [refusal for refusal in outcomes if refusal]
        if refusals and len(refusals) == len(outcomes):
            raise RunError(
                f"No job could be submitted to Slurm ({refusals[0]}). "
                "Run this where sbatch works, and check the cluster file's [options]."
            )
        if refusals:
            watcher.note(f"Slurm refused {len(refusals)} of {len(outcomes)} jobs ({refusals[0]}).")
