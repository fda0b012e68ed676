"""The small JSON files of a federation. Each says what it is and in which format."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fedmoji.common.deployment.private import replace_file
from fedmoji.common.deployment.transport import MAX_DOCUMENT
from fedmoji.common.errors import UserError

FORMAT = 1


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_bytes="hex", val_json_bytes="hex")

    KIND: ClassVar[str]
    ORIGIN: ClassVar[str]  # where a sound one comes from, for messages

    def encode(self) -> bytes:
        fields = {
            "format": FORMAT,
            "kind": f"fedmoji {self.KIND}",
            **self.model_dump(mode="json", exclude_defaults=True),
        }
        return json.dumps(fields, indent=1).encode() + b"\n"

    @classmethod
    def decode(cls, content: bytes, source: object) -> Self:
        """The messages quote nothing of `content`, which may come from a stranger."""
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or fields.pop("kind", None) != f"fedmoji {cls.KIND}":
            raise UserError(f"{source}: this is not a fedmoji {cls.KIND}; {cls.ORIGIN}")
        if fields.pop("format", None) != FORMAT:
            raise UserError(
                f"{source}: this {cls.KIND} is not in format {FORMAT}, so it is from another version of "
                "fedmoji; install the same version on the server and the nodes"
            )
        try:
            return cls.model_validate_json(json.dumps(fields))
        except ValidationError:
            raise UserError(f"{source}: this {cls.KIND} is damaged; {cls.ORIGIN}") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                return cls.decode(file.read(MAX_DOCUMENT), path)
        except OSError as error:
            raise UserError(f"{path}: cannot read the {cls.KIND} ({error.strerror}); {cls.ORIGIN}") from None

    def write(self, path: Path, mode: int = 0o644) -> None:
        replace_file(path, self.encode(), mode)
