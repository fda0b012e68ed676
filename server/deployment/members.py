"""The nodes that a running server lets in."""

import contextlib
from pathlib import Path

from fedmoji.common.deployment.enrolment import Enrolment, NodeCard
from fedmoji.common.errors import UserError


class Members:
    """The helpers, and whichever cards are in the folder `data_nodes` at the moment."""

    def __init__(self, helpers: Enrolment, data_nodes: Path) -> None:
        self._helpers, self._folder = {card.link_key: card.node for card in helpers.cards}, data_nodes
        self._files: dict[Path, tuple[bytes, int]] = {}
        self._nodes, self._changed = dict[bytes, int](), 0
        data_nodes.mkdir(exist_ok=True)

    def node_of(self, key: bytes) -> int | None:
        if (changed := self._folder.stat().st_mtime_ns) != self._changed:
            self._changed = changed
            self._read()
        return self._helpers.get(key) or self._nodes.get(key)

    def _read(self) -> None:
        present = set(self._folder.glob("*.json"))
        self._files = {file: node for file, node in self._files.items() if file in present}
        for file in present - self._files.keys():
            with contextlib.suppress(UserError):  # `fedmoji admit` names a damaged one
                card = NodeCard.read(file)
                self._files[file] = card.link_key, card.node
        self._nodes = dict(self._files.values())
