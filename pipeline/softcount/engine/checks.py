"""What a worker must have and be able to do, before it is given any of a run's work."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from distributed import Client

from softcount.engine.libraries import version_mismatch, versions
from softcount.engine.parcel import Packed
from softcount.engine.relay.serving import Relayed

ANSWER_SECONDS = 20.0  # for a worker to finish a check
EDITION = "softcount.engine.edition:EDITION"


@dataclass(frozen=True, eq=False)
class Check:
    """Something that every worker must be able to do."""

    action: Callable[[], object]  # raises if it cannot
    ability: str  # completes the message "Worker X cannot ..."
    remedy: str  # a sentence that tells the user what to do
    relayed: Relayed | None = None  # the client's files that make up for it, if no worker can
    optional: bool = False  # whether they make up for it even if other workers can


@dataclass(frozen=True)
class Fault:
    """Why a worker is unfit."""

    message: str
    check: Check | None = None  # the one that it failed, if its software is right


class Examiner:
    """Checks a run's workers, and decides what the client relays for them.

    Where no worker passes a check, the files are the client's alone, and it relays them. Where some do, the others are
    set up wrongly, and relaying for them would only hide that and slow the job.
    """

    def __init__(self, client: Client, checks: Sequence[Check], notes: deque[str]) -> None:
        self._client, self._checks, self._notes = client, checks, notes
        self._passed: set[Check] = set()  # by any worker
        self._relaying: set[Check] = set()
        self._under_way: set[asyncio.Task[list[Fault]]] = set()

    async def examine(self, address: str) -> Relayed | Fault:
        """What the client must relay for the worker, which may be nothing; or why it is unfit."""
        examination = asyncio.create_task(self._faults(address))
        self._under_way.add(examination)
        examination.add_done_callback(self._under_way.discard)
        faults = await examination
        if faults and self._under_way:
            await asyncio.wait(self._under_way)
        relayed = Relayed()
        for fault in faults:
            check = fault.check
            if not (check and check.relayed):
                return fault
            if not check.optional and check not in self._relaying:
                if check in self._passed:
                    return fault
                self._relaying.add(check)
                self._notes.append(f"No worker can {check.ability}, so this machine does it for them. Keep it online.")
            relayed |= check.relayed
        return relayed

    async def _faults(self, address: str) -> list[Fault]:
        faults = await _worker_faults(self._client, address, self._checks)
        if all(fault.check for fault in faults):
            self._passed |= set(self._checks) - {fault.check for fault in faults}
        return sorted(faults, key=lambda fault: bool(fault.check and fault.check.relayed))  # the hopeless first


async def scheduler_fault(client: Client, address: str) -> Fault | None:
    """The scheduler loads some of softcount's functions. It computes no results, so its libraries do not matter."""
    return _other_edition(f"The scheduler at {address}", await _outcome(client.run_on_scheduler(resolve_name, EDITION)))


async def _worker_faults(client: Client, address: str, checks: Sequence[Check]) -> list[Fault]:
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
