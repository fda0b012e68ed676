"""The result of a run: what it cost, and each task's findings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from pydantic import JsonValue, PrivateAttr
from pydantic_core import to_json

from fedmoji.common.errors import UserError
from fedmoji.common.files import claimed
from fedmoji.common.progress import Display
from fedmoji.server import run_folder
from fedmoji.server.earlier import Earlier, decode_sums
from fedmoji.server.findings import Figure, Findings, Line, Record, as_text
from fedmoji.server.order import tell_if_moved
from fedmoji.server.record import FORMAT, SUMS, About, Asked, Run, Source
from fedmoji.server.report import document, exact_page
from fedmoji.server.report.saving import Charts
from fedmoji.server.report.wording import counted, shown, whole
from fedmoji.server.task import Task

if TYPE_CHECKING:
    import pandas

F = TypeVar("F", bound=Findings)


class _ByTask(Record):
    """Findings, by the task or by its key."""

    _found: Mapping[str, Findings] = PrivateAttr(default_factory=dict)
    _tasks: Mapping[str, Task[Any]] = PrivateAttr(default_factory=dict)  # where the run was made in this process

    if TYPE_CHECKING:
        tasks: list[Asked]
        remark: str

    @property
    def findings(self) -> Mapping[str, Findings]:
        """By key. A task that could not run has none."""
        return self._found

    def holding(self, found: Mapping[str, Findings], tasks: Mapping[str, Task[Any]]) -> Self:
        copy = self.model_copy()
        copy._found, copy._tasks = {key: each.within(key, self.remark) for key, each in found.items()}, tasks
        return copy

    @overload
    def __getitem__(self, task: Task[F]) -> F: ...
    @overload
    def __getitem__(self, task: str) -> Any: ...
    def __getitem__(self, task: Task[Any] | str) -> Any:
        asked = self._asked(task)
        if asked.key not in self._found:
            raise UserError(f"“{asked.key}” has no findings. {asked.obstacle}")
        known = task if isinstance(task, Task) else self._tasks.get(asked.key)
        return self._found[asked.key].of_task(known) if known else self._found[asked.key]

    def __contains__(self, task: Task[Any] | str) -> bool:
        try:
            return self._asked(task).key in self._found
        except UserError:
            return False

    def to_json(self) -> str:
        """The text of result.json."""
        found = {each.key: self._found.get(each.key) for each in self.tasks}
        dumped = {key: each and each.model_dump(mode="json", exclude_unset=True) for key, each in found.items()}
        return to_json(self.model_dump(mode="json") | dumped, indent=1).decode() + "\n"

    def to_frame(self) -> "pandas.DataFrame":
        """The main figures of all tasks, a row each. A task's own `to_frame` has more."""
        import pandas

        frames = {key: Findings.to_frame(each) for key, each in self._found.items()}
        frames = frames or {"": Findings().to_frame()}
        return pandas.concat(frames, names=["task", None]).reset_index(0).reset_index(drop=True)

    def _asked(self, task: Task[Any] | str) -> Asked:
        if isinstance(task, Task):
            own = [each for each in self.tasks if self._tasks.get(each.key) == task]
            alike = [each for each in self.tasks if each.kind == task.kind and _fits(task.description, each.options)]
            fitting = own or [each for each in alike if each.options == task.description] or alike
        else:
            fitting = [each for each in self.tasks if each.key == task]
        if len(fitting) != 1:
            keys = ", ".join(repr(each.key) for each in self.tasks)
            raise UserError(f"this run has {len(fitting) or 'no'} such tasks; take one by its key: {keys}")
        return fitting[0]


def _fits(given: JsonValue, stored: JsonValue) -> bool:
    """What either leaves open fits anything."""
    if isinstance(given, dict) and isinstance(stored, dict):
        return all(_fits(value, stored.get(name)) for name, value in given.items())
    return given is None or stored is None or given == stored


class ExactResult(_ByTask):
    """The same figures, computed straight from the data. They are not private."""

    format: int = FORMAT
    exact: bool = True
    source: Source
    remark: str
    phones: Figure
    tasks: list[Asked]


class Result(_ByTask, Run):
    """`result[task]` has that task's findings, and `result.privacy` what they cost together."""

    _exact: ExactResult | None = PrivateAttr(None)
    _folder: Path | None = PrivateAttr(None)
    _sums: bytes = PrivateAttr(b"")  # as their file has them

    @property
    def exact(self) -> ExactResult:
        if self._exact is None:
            raise UserError("this run has no exact figures; only a simulation with `exact=True` has")
        return self._exact

    def beside(self, exact: ExactResult) -> Self:
        copy = self.model_copy()
        copy._exact = exact
        return copy

    @property
    def folder(self) -> Path | None:
        """That the run was written to with `out=`, or loaded from."""
        return self._folder

    def at(self, folder: Path) -> Self:
        copy = self.model_copy()
        copy._folder = folder
        return copy

    def keeping(self, sums: bytes) -> Self:
        copy = self.model_copy(update={"keeps_sums": True})
        copy._sums = sums
        return copy

    def as_earlier(self) -> Earlier:
        sums = decode_sums(self._sums, self, Path(self._folder or "", SUMS)) if self.keeps_sums else {}
        return Earlier(Run(**{name: getattr(self, name) for name in Run.model_fields}), sums)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the run folder. It holds what the server learned and nothing else, so no exact figures."""
        with claimed(Path(folder)):
            run_folder.check(Path(folder), overwrite)
            self.written(Path(folder), overwrite, Display())

    def written(self, folder: Path, overwrite: bool, display: Display) -> Self:
        """Into a folder that the caller has claimed and checked."""
        written = run_folder.write(folder, overwrite, self.to_json(), dict(self.files()), self.to_html)
        tell_if_moved(display, folder, written)
        return self.at(written)

    def write_exact(self, folder: Path, overwrite: bool, display: Display) -> None:
        exact = self.exact
        page = partial(exact_page.render, self, self._found, exact.phones, exact._found, exact.remark)
        tell_if_moved(display, folder, run_folder.write(folder, overwrite, exact.to_json(), {}, page))

    def to_html(self) -> str:
        """The text of report.html."""
        with self._drawing():
            return document.render(self, self._found)

    def charts(self, task: Task[Any] | str | None = None) -> Charts:
        """Those of the report by name, or those of one task. Each saves as SVG, PDF or PNG."""
        key = None if task is None else self._asked(task).key
        with self._drawing():
            return document.charts(self, self._found, key)

    def methods_text(self) -> str:
        """The report's methods paragraph, and its references."""
        with self._drawing():
            return document.methods_of(self, self._found).text

    def titled(self, title: str | None = None, purpose: str | None = None) -> Self:
        """With another title or description on its report and charts."""
        given = {key: text for key, text in (("title", title), ("purpose", purpose)) if text is not None}
        checked = About.of(given).model_dump(include=set(given))
        return self.model_copy(update={"study": (self.study or About()).model_copy(update=checked)}) if given else self

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._folder is None:
                raise
            # Loading checks each figure, but not every way in which two of them could disagree.
            raise UserError(
                f"{self._folder / run_folder.RESULT}: no report can be drawn from these figures ({error!r}); if the "
                "file was changed, restore it from a copy"
            ) from error

    def summary(self) -> list[Line]:
        privacy = self.privacy
        promise = privacy.epsilon and f"ε = {privacy.epsilon:g}, δ = {privacy.delta:g} for each person"
        together = f", in {len(privacy.runs)} runs together" * bool(privacy.runs)
        return [
            *([("Study", self.study.title)] if self.study and self.study.title else []),
            ("Privacy", f"{promise}{together}; trust {privacy.trust}" if promise else "none"),
            ("Phones", f"{shown(self.phones, whole)} on {counted(self.nodes, 'node')}"),
            *(line for each in self._found.values() for line in each.summary()),
            *(("Note", note) for note in self.notes),
        ]

    def __repr__(self) -> str:
        return "\n".join([*filter(None, [self.remark]), *as_text(self.summary())])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return document.overview(self, self._found)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Those of its folder, but for result.json and the report."""
        if self.keeps_sums:
            yield SUMS, self._sums
        for asked in self.tasks:
            for name in asked.files:
                yield Path(asked.folder, name).as_posix(), self._found[asked.key].files[name]
