"""A task's files, each made when it is first read. Those of exact figures, or of an unsaved run, seldom are."""

from collections.abc import Callable, Iterator, Mapping


class Deferred(Mapping[str, bytes]):
    def __init__(self, files: Mapping[str, bytes | Callable[[], bytes]]) -> None:
        self._files = dict(files)

    def __getitem__(self, name: str) -> bytes:
        content = self._files[name]
        self._files[name] = made = content() if callable(content) else content
        return made

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
