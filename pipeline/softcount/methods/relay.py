"""Soft self-training by one learner, which then teaches others. Together they answer better than any one of them."""

from dataclasses import dataclass, replace

from softcount.methods.problem import Problem, Student
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.methods.teaching import Teaching
from softcount.models.judges import Judge, Product
from softcount.models.rows import is_counts

SPREAD = 2.0  # of every teacher's scores: softer labels fade, and harder ones keep their early mistakes
PROBE_ROWS = 3000  # enough to set a judge's sharpness and bias


@dataclass(frozen=True)
class Apprentice:
    student: Student
    weight: float = 1.0  # of an unlabelled row

    def taught(self, teacher: Judge, problem: Problem) -> Judge:
        free = replace(problem, mix=None)  # tempering will hold it to the mix
        return problem.tempered(Teaching(self.weight, sharpen=False)(free, teacher, self.student, 0), SPREAD)


@dataclass(frozen=True)
class Relay:
    """The `starters` learn from the labelled rows; the `leader` self-trains from there; it teaches the `followers`."""

    starters: tuple[Student, ...]
    leader: Apprentice | None = None
    followers: tuple[Apprentice, ...] = ()

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[Judge]:
        probed = replace(problem, sample=problem.sample.thinned(PROBE_ROWS))

        def start() -> Judge:
            return _together([probed.tempered(probed.train(one), SPREAD) for one in self.starters], probed)

        def step(judge: Judge, round: int) -> tuple[Judge, Record]:
            assert self.leader
            # Dense features have a few hundred weights a class, which the sample settles as well as the corpus would.
            wide = is_counts(problem.sample.matrices[self.leader.student.view.names[0]])
            corpus = problem.corpus if wide else problem.on_sample(problem.labelled).corpus
            taught = self.leader.taught(judge, replace(probed, corpus=corpus))
            return taught, probed.record(judge, taught)

        led = iterate(start, step, loop) if self.leader else Outcome(start(), (), "no self-training")
        followers = [follower.taught(led.model, probed) for follower in self.followers]
        return replace(led, model=_together([led.model, *followers], probed))


def _together(judges: list[Judge], problem: Problem) -> Judge:
    return judges[0] if len(judges) == 1 else problem.tempered(Product(tuple(judges), (1.0,) * len(judges)), SPREAD)
