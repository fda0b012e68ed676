"""Modules that users bring, small enough to train one phone at a time, and the queries that train them."""

import random
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import sparse
from torch import nn

from fedmoji.client.training.neural import Training
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.modules import as_neural, layers_of
from fedmoji.common.queries.trait import Entry, NeuralUpdate, Scaling

INPUTS, CLASSES = 12, ("a", "b", "c")
ACTIVATIONS = [nn.Tanh, nn.Sigmoid, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Softplus]


class Custom(nn.Module):
    """`function` gets the module and the inputs."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def two(function, inputs=INPUTS, **parts):
    return Custom(function, a=nn.Linear(inputs, 5), b=nn.Linear(5, 3), **parts)


def weights(*shape):
    return nn.Parameter(torch.randn(*shape) / 2)


def stack(*middle, bias=True):
    return nn.Sequential(nn.Linear(INPUTS, 5, bias), *middle, nn.Linear(5, 3, bias))


def frozen(module, *names):
    for name in names:
        module.get_parameter(name).requires_grad_(False)
    return module


def tied():
    module = stack(nn.Tanh(), nn.Linear(5, 5), nn.Tanh(), nn.Linear(5, 5))
    module[4].weight = module[2].weight
    return module


def running_mean(self, x):
    self.mean.mul_(0.5).add_(x[0].detach())
    return self.b(self.a(x - self.mean).tanh())


def remembering(self, x):
    self.seen.append(x.detach())
    return self.b(self.a(sum(self.seen)).tanh())


def counting(self, x):
    self.calls += 1
    return self.b(self.a(x if self.calls < 2 else x.flip(1)).tanh() * self.calls)


def attention(self, x):
    tokens = x[:, :, None] * self.places
    return self.out(self.layer(tokens).mean(1))


@dataclass(frozen=True)
class Case:
    make: object
    entries: list = field(default_factory=lambda: [("a.weight", "a.bias")])  # as the server should find them
    together: bool = True  # whether its phones go in blocks
    by_output: bool = True

    def module(self):
        with seeded(1):
            return self.make()


FIRST = [("0.weight", "0.bias")]
CASES = {
    **{kind.__name__: Case(lambda kind=kind: stack(kind()), FIRST) for kind in ACTIVATIONS},
    "one layer": Case(lambda: nn.Linear(INPUTS, 3), [("weight", "bias")]),
    "deep": Case(lambda: stack(nn.LeakyReLU(0.3), nn.Sequential(nn.Linear(5, 5), nn.ELU(0.5)), nn.Identity()), FIRST),
    "LayerNorm": Case(lambda: stack(nn.LayerNorm(5, eps=0.01), nn.ReLU(inplace=True)), FIRST),
    "LayerNorm first": Case(lambda: nn.Sequential(nn.LayerNorm(INPUTS), *stack(nn.Tanh())), [("1.weight", "1.bias")]),
    "no bias": Case(lambda: stack(nn.LayerNorm(5, bias=False), bias=False), [("0.weight", None)]),
    "no bias, after an activation": Case(lambda: nn.Sequential(nn.Tanh(), *stack(bias=False)), [("1.weight", None)]),
    "frozen bias": Case(lambda: frozen(stack(nn.Tanh()), "0.bias", "2.weight"), [("0.weight", None)]),
    "frozen first": Case(lambda: frozen(stack(nn.LayerNorm(5)), "0.weight", "1.weight"), [("2.weight", "2.bias")]),
    "tied": Case(tied, FIRST),
    "raw": Case(
        lambda: Custom(lambda s, x: (x @ s.w + s.c).sin() @ s.v, w=weights(INPUTS, 5), c=weights(5), v=weights(5, 3)),
        [("w", "c")],
        by_output=False,
    ),
    "transposed": Case(
        lambda: Custom(lambda s, x: (x @ s.w.T).tanh() @ s.v.t(), w=weights(5, INPUTS), v=weights(3, 5)), [("w", None)]
    ),
    "einsum": Case(lambda: Custom(lambda s, x: torch.einsum("ni,ci->nc", x, s.w), w=weights(3, INPUTS)), [("w", None)]),
    "two entries": Case(
        lambda: two(lambda s, x: s.b(s.a(x).relu()) + s.wide(x), wide=nn.Linear(INPUTS, 3)),
        [("a.weight", "a.bias"), ("wide.weight", "wide.bias")],
    ),
    "entry used again": Case(
        lambda: two(lambda s, x: s.b(s.a(x).tanh()) + (s.a(x).tanh() @ s.a.weight)[:, :3]), [("a.weight", None)]
    ),
    "entry read without a gradient": Case(lambda: two(lambda s, x: s.b(s.a(x) * s.a.weight.detach().norm()))),
    "bias used again": Case(lambda: two(lambda s, x: s.b(s.a(x).tanh() * s.a.bias)), [("a.weight", None)]),
    "inputs used again": Case(lambda: two(lambda s, x: s.b(s.a(x).tanh()) * (1 + x[:, :3]))),
    "inputs changed first": Case(lambda: two(lambda s, x: s.b(s.a(x[:, 2:].square()).tanh()), INPUTS - 2)),
    "in place": Case(lambda: two(lambda s, x: s.b(s.a(x.mul_(2)).relu_()))),
    "in place after": Case(lambda: two(lambda s, x: s.b(s.a(x).add_(1).relu_()))),
    "unused parameter": Case(lambda: two(lambda s, x: s.b(s.a(x)), spare=weights(4))),
    "mixes rows": Case(lambda: two(lambda s, x: s.b(s.a(x + x.mean(0)).tanh() / len(x)) + x.sum())),
    "writes a buffer": Case(lambda: two(running_mean, mean=nn.Buffer(torch.zeros(INPUTS))), together=False),
    "keeps a list": Case(lambda: two(remembering, seen=[])),
    "counts its calls": Case(lambda: two(counting, calls=0)),
    "branches": Case(
        lambda: two(lambda s, x: s.b(s.a(x).tanh()) if x.sum() < 2.2 else s.b(s.a(-x)) * 2), together=False
    ),
    "convolution": Case(
        lambda: two(lambda s, x: s.b(s.a(s.conv(x[:, None]).tanh().flatten(1))), 20, conv=nn.Conv1d(1, 2, 3))
    ),
    "embedding": Case(
        lambda: Custom(
            lambda s, x: s.table((x + torch.arange(INPUTS) / 1000).topk(3).indices).sum(1),
            table=nn.Embedding(INPUTS, 3),
        ),
        [("table.weight", None)],
        by_output=False,
    ),
    "attention": Case(
        lambda: Custom(
            attention,
            places=weights(INPUTS, 4),
            layer=nn.TransformerEncoderLayer(4, 2, 6, dropout=0, batch_first=True),
            out=nn.Linear(4, 3),
        ),
        [("places", None)],
        by_output=False,
    ),
}
# What these compute has no plain equal: they draw random numbers, or write to their weights.
UNRULY = {
    "Dropout": Case(lambda: stack(nn.Dropout(0.5), nn.Tanh()), FIRST),
    "Dropout first": Case(lambda: nn.Sequential(nn.Dropout(0.5), *stack(nn.Tanh())), [("1.weight", "1.bias")]),
    "dropout in code": Case(lambda: two(lambda s, x: s.b(nn.functional.dropout(s.a(x), 0.5, s.training)))),
    "Python's random": Case(lambda: two(lambda s, x: s.b(s.a(x) * random.random() + np.random.rand()))),
    "writes its weights": Case(lambda: two(lambda s, x: s.b(s.a(x)) + s.b.bias.data.add_(x[0, :3])), together=False),
    "max_norm": Case(
        lambda: two(lambda s, x: s.b(s.a(x)) + s.table(x.argmax(1)), table=nn.Embedding(INPUTS + 1, 3, max_norm=0.1)),
    ),
    "writes frozen weights": Case(
        lambda: frozen(two(lambda s, x: s.b(s.a(x)) + s.kept.add_(x[0, :3]), kept=weights(3)), "kept"), together=False
    ),
}


def examples(count, seed=0):
    """Ids, sparse inputs that float32 holds exactly, and labels."""
    draws = np.random.default_rng(seed)
    values = draws.random((count, INPUTS), np.float32) * (draws.random((count, INPUTS)) < 0.4)
    values[np.arange(count), draws.integers(INPUTS, size=count)] = 0.5
    ids = draws.integers(2**64, size=count, dtype=np.uint64)
    return ids, sparse.csr_array(values, dtype=float), draws.integers(len(CLASSES), size=count)


def query_for(module, case, steps=1, rate=0.5, offset=0.3, **fields):
    """With random gains, and a random scaling that leaves an input out."""
    draws = np.random.default_rng(0)
    trained = {name: each for name, each in module.named_parameters() if each.requires_grad}
    names, entries, size = list(trained), [], sum(each.numel() for each in trained.values())
    for weight, bias in case.entries:
        width, inputs = trained[weight].shape[:: 1 if case.by_output else -1]
        scaling = Scaling.of(offset * draws.random(inputs), np.append(0, draws.uniform(0.5, 1, inputs - 1)))
        place = names.index(bias) if bias else None
        entries.append(Entry(weight=names.index(weight), bias=place, by_output=case.by_output, scaling=scaling))
        size -= width * bool(bias)
    parts = len(names) - sum(bool(bias) for _, bias in case.entries)
    code = None if layers_of(module, INPUTS) else "module"
    return NeuralUpdate(
        **{
            "label": "gender",
            "classes": CLASSES,
            "min_emoji_messages": 1,
            "model": as_neural(module, INPUTS, len(CLASSES), code, "inputs"),
            "local_steps": steps,
            "learning_rate": rate,
            "entries": entries,
            "gains": draws.uniform(0.5, 1.5, parts).tolist(),
            "seed": 7,
            "size": size,
        }
        | fields
    )


def vectors(query, module, ids, rows, labels, wanted=None):
    """The product's: each wanted phone's vector, and the squared norm that it is clipped by."""
    wanted = list(range(len(ids)) if wanted is None else wanted)
    found, norms = np.zeros((len(wanted), query.dimension)), np.zeros(len(wanted))
    for phones, changes in Training(query, module).changes(ids, rows, labels):
        for at, phone in enumerate(wanted):
            if phone in phones:
                found[at] = changes.weighted_sum(1.0 * (phones == phone))
                norms[at] = changes.squared_norms()[phones == phone].item()
    return found, norms
