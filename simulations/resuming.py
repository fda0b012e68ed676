"""Lets a simulation that was killed or interrupted go on, with the same plan, keys, roles and finished releases.

Its checkpoint lies beside the run folder, only its owner can read it, and it is deleted when the run ends.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import JsonValue

from fedmoji.common import vocabulary
from fedmoji.common.errors import UserError
from fedmoji.common.files import CannotWrite, beside, claimed
from fedmoji.common.progress import Display, Progress, silent
from fedmoji.common.version import VERSION
from fedmoji.server.job import Job
from fedmoji.server.journal import SUFFIX, Begun, Journal, Misfit, Rehearsed, checkpoint_of
from fedmoji.simulations.code_digest import code_digest
from fedmoji.simulations.simulation import Simulation, check_outputs
from fedmoji.simulations.staging import Staging


class Ended(UserError):
    """From outside, by no fault of the simulation's."""


@dataclass(frozen=True)
class _Kept(Simulation):
    _: KW_ONLY
    checkpoint: Path

    def job(self, progress: Progress, transcript: BinaryIO | None) -> Job:
        return replace(super().job(progress, transcript), checkpoint=self.checkpoint, rehearsed=_rehearsed(self))


@contextmanager
def kept(simulation: Simulation, shown: Display) -> Iterator[Simulation]:
    """The simulation with its checkpoint, if it can have one. The caller has claimed its folder."""
    path = _place(simulation)
    begun = _begun(path) if path and os.path.lexists(path) else None
    if path and begun and (other := _difference(simulation, begun)):
        if not simulation.overwrite:
            raise UserError(
                f"{simulation.out}: a simulation to this folder is unfinished, and was begun with {other}; give the "
                "same to go on, or start anew with `overwrite=True`"
            )
        shown.tell(f"Starting anew: the unfinished simulation to {simulation.out} was begun with {other}.")
        _delete(path)
        begun = None
    if begun:
        shown.tell(f"Resuming the unfinished simulation to {simulation.out}.")
    else:
        check_outputs(simulation)
    if path is None or simulation.transcript:  # which would lack what came before the stop
        yield simulation
        return
    own: dict[str, Any] = {each.name: getattr(simulation, each.name) for each in fields(simulation)}
    if begun and begun.rehearsed:
        own["secret"] = bytes.fromhex(begun.rehearsed.secret)
    try:
        yield _Kept(**own, checkpoint=path)
    except (KeyboardInterrupt, MemoryError, CannotWrite, Ended):
        if path.exists():
            shown.tell(f"What is finished is kept in {path}, which is not private. Repeat the same to go on.")
        raise
    except Misfit:
        if simulation.overwrite:
            _delete(path)
            raise UserError(
                f"{simulation.out}: the unfinished simulation there was begun with other code, and is now deleted; "
                "repeat the same to start anew"
            ) from None
        raise
    except Exception:  # it would fail again, and whatever mends it makes another run
        _delete(path)
        raise
    _delete(path)


def check_early(staging: Staging) -> None:
    """Before any data is read. What a stopped simulation has saved is not in its own way."""
    if not ((path := _place(staging)) and path.exists()):
        check_outputs(staging)


def like_unfinished(simulation: Simulation) -> Simulation:
    """For one that was given no folder: with that of the same simulation, if one beside it has stopped."""
    assert simulation.out
    for path in sorted(simulation.out.parent.glob(f"*{SUFFIX}"), reverse=True):
        with suppress(UserError), claimed(out := path.with_suffix("")):
            if not _difference(simulation, _begun(path)):
                return replace(simulation, out=out)
    return simulation


def _place(staging: Staging) -> Path | None:
    """None where there is no room for a checkpoint, which is no reason to refuse the run."""
    with suppress(CannotWrite):
        if staging.out:
            folder = beside(staging.out, f"{SUFFIX}-journal").parent
            if not folder.exists() or os.access(folder, os.W_OK):
                return checkpoint_of(staging.out)
    return None


def _begun(path: Path) -> Begun:
    with closing(Journal(path)) as journal:
        if not journal.begun.rehearsed:
            raise UserError(f"{path}: a run on real nodes to this folder is unfinished; choose another `out=`")
        return journal.begun


def _difference(simulation: Simulation, begun: Begun) -> str | None:
    if simulation.transcript:
        return "no `transcript=`"
    return replace(simulation.job(silent, None), rehearsed=_rehearsed(simulation)).begun().difference(begun)


def _rehearsed(simulation: Simulation) -> Rehearsed:
    given: dict[str, JsonValue] = {
        "another version of fedmoji or of `emoji`": f"{VERSION} {vocabulary.DIGEST.hex()}",
        "other phones or other data": f"{simulation.phones.digest} {simulation.phones.words}",
        "other code, or other values in what it reads": [code_digest(each) for each in simulation.agenda.code.values()],
        **{name: getattr(simulation, name) for name in ("nodes", "helpers", "dropout", "split_seed")},
    }
    return Rehearsed(secret=simulation.secret.hex(), given=given)


def _delete(path: Path) -> None:
    for each in (path, Path(f"{path}-journal")):
        each.unlink(missing_ok=True)
