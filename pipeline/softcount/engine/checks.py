"""What a worker must have and be able to do, before it is given any of a run's work."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from distributed import Client

from softcount.engine.libraries import version_mismatch, versions

ANSWER_SECONDS = 20.0  # for a worker to finish a check
EDITION = "softcount.engine.edition:EDITION"


@dataclass(frozen=True)
class Check:
    """Something that every worker must be able to do."""

    action: Callable[[], object]  # raises if it cannot
    ability: str  # completes the message "Worker X cannot ..."
    remedy: str  # a sentence that tells the user what to do


@dataclass(frozen=True)
class Fault:
    """Why a worker is unfit."""

    message: str
    check: Check | None = None  # the one that it failed, if its software is right


async def scheduler_fault(client: Client, address: str) -> Fault | None:
    """The scheduler loads some of softcount's functions. It computes no results, so its libraries do not matter."""
    return _other_edition(f"The scheduler at {address}", await _outcome(client.run_on_scheduler(resolve_name, EDITION)))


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
        if isinstance(error := await _outcome(run(_attempt, check.action)), Exception):
            faults.append(Fault(f"{name} cannot {check.ability} ({_cause(error)}). {check.remedy}", check))
    return faults


async def _attempt(action: Callable[[], object]) -> None:
    """This runs on the worker, whose event loop must stay free even if a mount hangs."""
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
