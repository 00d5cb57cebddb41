"""What a worker must have and be able to do, before it is given any of a run's work."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from distributed import Client

from softcount.engine.libraries import version_mismatch, versions
from softcount.engine.parcel import Packed
from softcount.engine.scheduler import SchedulerLink
from softcount.errors import RunError

ANSWER_SECONDS = 20.0  # for a worker to finish a check
EDITION = "softcount.engine.edition:EDITION"


@dataclass(frozen=True, eq=False)
class Check:
    """Something that every worker must be able to do."""

    action: Callable[[], object]  # raises if it cannot
    ability: str  # completes the message "Worker X cannot ..."
    remedy: str  # a sentence that tells the user what to do
    urls: frozenset[str] = frozenset()  # the files or folders for which the client stands in, if no worker can
    optional: bool = False  # whether it stands in even if some workers can


@dataclass(frozen=True)
class Fault:
    """Why a worker is unfit."""

    message: str
    check: Check | None = None  # the one that it failed, if its software is right


def left_to_the_client(checks: Sequence[Check], found: Sequence[list[Fault]]) -> list[Check]:
    """The checks in which the client stands in for the workers, given the faults that were `found` with each worker.

    Where no worker passes a check, the files are the client's alone. Where some do, the others are set up wrongly, and
    standing in for them would only hide that and slow the job.
    """
    failed = [{fault.check for fault in faults} for faults in found if all(fault.check for fault in faults)]
    chosen = []
    for check in checks:
        failures = sum(check in own for own in failed)
        if check.urls and failures and (check.optional or failures == len(failed)):
            chosen.append(check)
    return chosen


def check_scheduler(link: SchedulerLink) -> None:
    """The scheduler loads some of softcount's functions. It computes no results, so its libraries do not matter."""
    edition = link.ask(lambda: _outcome(link.client.run_on_scheduler(resolve_name, EDITION)))
    if fault := _other_edition(f"The scheduler at {link.address}", edition):
        raise RunError(fault.message)


async def worker_faults(client: Client, address: str, checks: Sequence[Check]) -> list[Fault]:
    """Nothing, if the worker has our edition and our libraries' versions, and passes every check."""

    async def run(function: Callable[..., object], *arguments: object) -> Any:
        return (await client.run(function, *arguments, workers=[address]))[address]

    name = f"Worker {address}"
    # `resolve_name` is in the standard library, so even a worker without softcount can run this first check.
    if fault := _other_edition(name, await _outcome(run(resolve_name, EDITION))):
        return [fault]
    theirs = await _outcome(run(versions))
    if isinstance(theirs, Exception):
        return [Fault(f"{name} cannot list its libraries ({_cause(theirs)}). Restart it.")]
    if difference := version_mismatch(theirs, versions()):
        return [Fault(f"{name} {difference} Install the same versions there, and restart it.")]
    faults = []
    for check in checks:
        if isinstance(error := await _outcome(run(_attempt, Packed.of(check.action))), Exception):
            faults.append(Fault(f"{name} cannot {check.ability} ({_cause(error)}). {check.remedy}", check))
    return faults


async def _attempt(packed: Packed) -> None:
    """This runs on the worker, whose event loop must stay free while modules are imported, and if a mount hangs."""
    action = await asyncio.to_thread(packed.unpacked)
    await asyncio.wait_for(asyncio.to_thread(action), ANSWER_SECONDS)


async def _outcome(answer: Awaitable[Any]) -> Any:
    """Await the answer, and return any exception instead of raising it."""
    try:
        return await answer
    except Exception as error:
        return error


def _other_edition(name: str, theirs: str | Exception) -> Fault | None:
    if theirs == (ours := resolve_name(EDITION)):
        return None
    has = f"has softcount {theirs}" if isinstance(theirs, str) else f"cannot load softcount ({_cause(theirs)})"
    return Fault(f"{name} {has}, while this is {ours}. Install the same one there, and restart it.")


def _cause(error: Exception) -> str:
    return str(error) or (f"no answer in {ANSWER_SECONDS:g} s" if isinstance(error, TimeoutError) else repr(error))
