"""The trained trait model, as it is applied and as it is stored."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy import sparse
from scipy.special import logsumexp

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.queries.trait import CONSTANT_INPUT, Network, hidden_scale
from fedmoji.common.wire import unpack

if TYPE_CHECKING:
    import torch

FORMAT = 1
FILE_NAME = "trait.safetensors"


@dataclass(frozen=True)
class TraitModel:
    """Affine layers with tanh between them, on `fedmoji.client.features.inputs`."""

    classes: tuple[str, ...]
    layers: tuple[tuple[Floats, Floats], ...]  # weights as inputs by outputs, and biases
    remark: str = ""  # what its run says of itself, such as that it is synthetic

    @classmethod
    def of(cls, classes: tuple[str, ...], network: Network) -> "TraitModel":
        """With the centre and the scale folded into the first layer."""
        first, *rest = network.layers
        scale = unpack(network.scale)
        weights = np.zeros((features.COUNT, first.shape[1]))
        weights[scale > 0] = scale[scale > 0, None] * first[:-1]
        bias = CONSTANT_INPUT * first[-1] - unpack(network.centre) @ weights
        top = ((hidden_scale(network.hidden) * layer[:-1], CONSTANT_INPUT * layer[-1]) for layer in rest)
        return cls(classes, ((weights, bias), *top))

    def logits(self, inputs: sparse.csr_array) -> Floats:
        """On sparse inputs and in float64, for a node's many phones."""
        (weights, bias), *rest = self.layers
        values = inputs @ weights + bias
        for weights, bias in rest:
            # Not `@`: BLAS rounds a row by its place, so one phone's absence would touch the others' scores.
            values = np.einsum("ph,ch->pc", np.tanh(values), weights.T.copy()) + bias
        return np.asarray(values)

    def module(self) -> "torch.nn.Sequential":
        """As a torch network from dense inputs to logits. The stored file is its state dict."""
        import torch  # takes seconds to load

        stages: list[torch.nn.Module] = []
        for weights, _ in self.layers:
            stages += [torch.nn.Linear(*weights.shape), torch.nn.Tanh()]
        network = torch.nn.Sequential(*stages[:-1]).requires_grad_(False)
        network.load_state_dict({name: torch.from_numpy(values) for name, values in self._state().items()})
        return network

    def probabilities(self, inputs: sparse.csr_array) -> Floats:
        import torch

        return self.module()(torch.from_numpy(inputs.astype(np.float32).toarray())).double().softmax(dim=1).numpy()

    def log_odds(self, inputs: sparse.csr_array) -> Floats:
        """Of each class against the rest."""
        logits = self.logits(inputs)
        rest = [logsumexp(np.delete(logits, own, axis=1), axis=1) for own in range(len(self.classes))]
        return logits - np.column_stack(rest)

    def encode(self) -> bytes:
        """As safetensors. The inputs are named, so that the model outlives this release's vocabulary."""
        about = {"classes": json.dumps(self.classes), "inputs": json.dumps(features.NAMES), "remark": self.remark}
        return bytes(save(self._state(), {"format": str(FORMAT), **about}))

    def _state(self) -> dict[str, NDArray[np.float32]]:
        return {
            f"{2 * depth}.{part}": np.ascontiguousarray(values.T, np.float32)
            for depth, layer in enumerate(self.layers)
            for part, values in zip(("weight", "bias"), layer, strict=True)
        }

    @classmethod
    def decode(cls, content: bytes) -> "TraitModel":
        """An emoji that the model does not know has no weight."""
        stored = {name: values.astype(float) for name, values in load(content).items()}
        about = metadata(content)
        if int(about["format"]) > FORMAT:
            raise UserError("this model is from a newer fedmoji; upgrade to open it")
        (weights, bias), *rest = (
            (stored[f"{stage}.weight"].T, stored[f"{stage}.bias"]) for stage in range(0, len(stored), 2)
        )
        row_of = dict(zip(json.loads(about["inputs"]), weights, strict=True))
        aligned = np.array([row_of.get(name, np.zeros_like(bias)) for name in features.NAMES])
        return cls(tuple(json.loads(about["classes"])), ((aligned, bias), *rest), about["remark"])

    @classmethod
    def load(cls, folder: Path) -> "TraitModel":
        path = folder / FILE_NAME
        if not path.is_file():
            raise UserError(f"{folder}: no trait model here; give the --out folder of a run with the task `trait`")
        try:
            return cls.decode(path.read_bytes())
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise UserError(f"{path}: this is not a whole trait model; copy it from the run again") from None


def metadata(content: bytes) -> dict[str, str]:
    """Of a safetensors file, which the library reads only from a path."""
    return dict(json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"])
