"""One simulated run, described so that any engine can carry it out."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self

from fedmoji.client.phones import Phones
from fedmoji.client.readers import ReadOptions
from fedmoji.common.errors import UserError
from fedmoji.common.privacy.stream import derive
from fedmoji.common.progress import Progress
from fedmoji.server import run_folder
from fedmoji.server.job import Job, Outcome
from fedmoji.server.settings import Settings
from fedmoji.simulations import exact
from fedmoji.simulations.names import find_names
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import DEFAULT_PHONES, Synthetic, Table

DEFAULT_NODES = 5
MAX_NODES = 2000

RunConfig = Mapping[str, bool | int | float | str]


@dataclass(frozen=True)
class Simulation:
    population: Table | Synthetic
    settings: Settings
    out: Path
    nodes: int = DEFAULT_NODES
    dropout: float = 0
    split_seed: int | None = None
    exact: bool = False
    transcript: Path | None = None
    overwrite: bool = False
    secret: bytes = field(default_factory=lambda: os.urandom(32), repr=False)

    def __post_init__(self) -> None:
        if not 1 <= self.nodes <= MAX_NODES:
            raise UserError(f"--nodes: must be from 1 to {MAX_NODES:,}, not {self.nodes}")
        if not 0 <= self.dropout < 1:
            raise UserError(f"--dropout: must be a fraction from 0 to below 1, not {self.dropout:g}")

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From the options of `fedmoji simulate`, with None for those not given."""
        given = {name: value for name, value in options.items() if value is not None}
        population, settings = population_of(given)
        own = {each.name: given[each.name] for each in fields(cls) if each.name in given}
        own["out"] = Path(own.get("out") or _new_folder())
        own["transcript"] = Path(own["transcript"]) if "transcript" in own else None
        return cls(population, settings, **own)

    @classmethod
    def from_run_config(cls, config: RunConfig, run_id: int) -> Self:
        """Flower's run config has no None, so "" stands for it."""
        options: dict[str, Any] = {name.replace("-", "_"): value for name, value in config.items() if value != ""}
        if "secret" in options:
            options["secret"] = bytes.fromhex(options["secret"])
        elif "transcript" in options:
            # The nodes' keys would follow from the run's id, which Flower prints.
            raise UserError("a transcript needs `fedmoji simulate --engine flower`")
        else:
            options["secret"] = derive(b"%d" % run_id, b"simulation")
        return cls.of(**options)

    def to_run_config(self) -> RunConfig:
        options = {each.name: getattr(self, each.name) for each in fields(self)[2:]} | self.settings.model_dump(
            mode="json"
        )
        if isinstance(self.population, Table):
            options |= {
                "data": self.population.data,
                "users": self.population.users,
                **asdict(self.population.options),
            }
        else:
            options["phones"] = self.population.phones
        options |= {"secret": self.secret.hex(), "period": options["period"] and ":".join(options["period"])}
        return {name.replace("_", "-"): _plain(value) for name, value in options.items()}

    @cached_property
    def cast(self) -> Cast:
        seed = self.settings.noise_seed
        split = (seed or self.secret) if self.split_seed is None else b"%d" % self.split_seed
        return Cast(self.nodes, self.secret, derive(split, b"split"), seed, self.dropout)

    @property
    def source(self) -> Literal["synthetic", "table"]:
        return "table" if isinstance(self.population, Table) else "synthetic"

    @property
    def exact_out(self) -> Path | None:
        folder = self.out.resolve()
        return folder.with_name(f"{folder.name}-exact") if self.exact or self.source == "synthetic" else None

    def check_outputs(self) -> None:
        run_folder.check(self.out, self.overwrite, self.transcript)
        if self.exact_out:
            run_folder.check(self.exact_out, self.overwrite)

    def job(self, phones: Callable[[], Sequence[Phones]], progress: Progress) -> Job:
        """`phones` is for what only a simulation can do: find undeclared names, and compute exact figures."""

        def finished(outcome: Outcome) -> None:
            if self.exact_out:
                progress("Computing the exact figures, to compare", 0, 1)
                exact.write(self.exact_out, outcome, phones(), self.cast.split)
                progress("Computing the exact figures, to compare", 1, 1)

        return Job(
            self.settings,
            self.cast.roster,
            self.source,
            out=self.out,
            finished=finished,
            transcript=self.transcript,
            patience=3600,  # a simulated node is never gone, only busy with its many phones
            progress=progress,
            find_names=partial(find_names, phones, self.cast.seed),
        )


def population_of(options: Mapping[str, Any]) -> tuple[Table | Synthetic, Settings]:
    """From the data and plan options that were given."""
    plan = {name: options[name] for name in Settings.model_fields if name in options}
    if "data" not in options:
        if "users" in options:
            raise UserError("--users goes with --data, the table of messages")
        population = Synthetic(options.get("phones", DEFAULT_PHONES))
        return population, population.declared(**plan)
    if "phones" in options:
        raise UserError("--phones sizes the synthetic population; with --data, every user is a phone")
    reading = ReadOptions(**{each.name: options[each.name] for each in fields(ReadOptions) if each.name in options})
    users = Path(options["users"]) if "users" in options else None
    return Table(Path(options["data"]), users, reading), Settings.of(**plan)


def _new_folder() -> Path:
    return Path("runs", datetime.now().strftime("%Y-%m-%d-%H%M%S"))


def _plain(value: Any) -> bool | int | float | str:
    match value:
        case None:
            return ""
        case Path():
            return str(value.resolve())
        case list():
            return ",".join(value)
    return value
