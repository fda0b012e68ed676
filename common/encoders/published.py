"""A model's files, from its publisher at a fixed revision. They are fetched once, and no text is sent."""

import json
import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fedmoji.common.errors import UserError


@dataclass(frozen=True)
class Published:
    publisher: str
    name: str  # on Hugging Face, under the publisher's own account
    revision: str
    licence: str
    megabytes: int

    def files(self, *names: str) -> list[Path]:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
        import huggingface_hub

        # Asking the hub again would tell it each time that someone is typing.
        cached = [huggingface_hub.try_to_load_from_cache(self.name, name, revision=self.revision) for name in names]
        if not all(isinstance(path, str) for path in cached):
            print(
                f"Fetching {self.name} from its publisher, {self.publisher}, on Hugging Face "
                f"({self.megabytes} MB, once). None of your text is sent.",
                file=sys.stderr,
            )
        return [
            Path(path if isinstance(path, str) else self._fetch(name)) for name, path in zip(names, cached, strict=True)
        ]

    def _fetch(self, file: str) -> str:
        import huggingface_hub

        try:
            return huggingface_hub.hf_hub_download(self.name, file, revision=self.revision, token=False)
        except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
            raise UserError(
                f"{self.name}: cannot fetch {file} from Hugging Face ({type(error).__name__}); go online once, "
                "or set HF_HOME to a copy of the cache of a machine that has the model"
            ) from None


def mapped(path: Path) -> dict[str, np.ndarray]:
    """The float32 tensors of a safetensors file, read from disk only where they are used. Its library copies them."""
    content = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    return {
        name: np.frombuffer(content, "<f4", math.prod(about["shape"]), start + about["data_offsets"][0]).reshape(
            about["shape"]
        )
        for name, about in json.loads(content[8:start].tobytes()).items()
        if about.get("dtype") == "F32"
    }
