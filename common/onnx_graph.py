"""Writing ONNX graphs as expressions. A float is a float32 constant, an int an int64 one, and neither is promoted."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from fedmoji.common.version import VERSION

# Older than the package's defaults, which the runtimes already on phones refuse.
VERSIONS: dict[str, Any] = {"opset_imports": [helper.make_opsetid("", 13)], "ir_version": 7}
FLOAT, INTEGER, BOOLEAN = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
HALF, DOUBLE = TensorProto.FLOAT16, TensorProto.DOUBLE

Shape = Sequence[int | str]


def _operator(name: str, swapped: bool = False) -> Any:
    return lambda self, other: self.graph(name, *((other, self) if swapped else (self, other)))


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph. Between integers, `/` drops the remainder."""

    graph: "Graph"
    name: str

    __add__, __sub__, __mul__, __truediv__, __mod__ = (_operator(name) for name in ("Add", "Sub", "Mul", "Div", "Mod"))
    __matmul__, __and__, __lt__, __gt__ = (_operator(name) for name in ("MatMul", "And", "Less", "Greater"))
    __or__ = _operator("Or")
    __radd__, __rmul__ = _operator("Add", swapped=True), _operator("Mul", swapped=True)

    def __invert__(self) -> "Value":
        return self.graph("Not", self)

    def __getitem__(self, index: "Value | int | slice | np.ndarray") -> "Value":
        if isinstance(index, slice):
            return self.graph("Slice", self, [index.start or 0], [index.stop or 2**62], [0])
        return self.graph("Gather", self, index)

    def column(self, index: "Value | int | list[int] | np.ndarray") -> "Value":
        return self.graph("Gather", self, index, axis=-1)

    def equals(self, other: "Operand") -> "Value":
        return self.graph("Equal", self, other)

    def where(self, condition: "Value", otherwise: "Operand") -> "Value":
        return self.graph("Where", condition, self, otherwise)

    def clip(self, low: float, high: float) -> "Value":
        return self.graph("Clip", self, low, high)

    def sum(self) -> "Value":
        """Along the last axis."""
        return self.graph("ReduceSum", self, [-1], keepdims=0)

    def reshape(self, *shape: int) -> "Value":
        return self.graph("Reshape", self, list(shape))

    def size(self) -> "Value":
        return self.graph("Size", self)

    def places(self) -> "Value":
        """0, 1, and so on, for each entry of a vector."""
        return self.graph("Range", 0, self.size(), 1)

    def only(self, condition: "Value") -> "Value":
        """The entries where it holds, as a vector."""
        return self.graph("Compress", self, condition.reshape(-1))

    def preceding(self, first: float) -> "Value":
        """For each entry of a vector, the one before."""
        return self.graph.joined([first], self)[:-1]

    def following(self, last: float) -> "Value":
        return self.graph.joined(self, [last])[1:]

    def to(self, kind: int) -> "Value":
        return self.graph("Cast", self, to=kind)


Operand = Value | float | Sequence[float] | np.ndarray


class Graph:
    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> Value:
        """Adds a node, and gives its result."""
        return self.several(1, operator, *operands, **attributes)[0]

    def several(self, count: int, operator: str, *operands: Operand, **attributes: Any) -> list[Value]:
        """Adds a node that has so many results."""
        names = [(each if isinstance(each, Value) else self.constant(each)).name for each in operands]
        results = [f"{self._name}.{len(self._nodes)}.{at}" for at in range(count)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return [Value(self, result) for result in results]

    def constant(self, values: float | Sequence[float] | np.ndarray) -> Value:
        array = np.asarray(values)
        return self.stored(array.astype({"f": "float32", "b": "bool"}.get(array.dtype.kind, "int64"), copy=False))

    def stored(self, array: np.ndarray) -> Value:
        """A constant that keeps its type."""
        name = f"{self._name}.constant.{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def stack(self, values: Sequence[Operand], axis: int = 0) -> Value:
        return self("Concat", *(self("Unsqueeze", each, [axis]) for each in values), axis=axis)

    def joined(self, *values: Operand) -> Value:
        return self("Concat", *values, axis=0)

    def outer(self, value: Value) -> Value:
        """A value of the enclosing graph, for use in this branch or body of a loop."""
        return Value(self, value.name)

    def input(self, name: str, kind: int, shape: Shape) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def output(self, name: str, value: Value, kind: int, shape: Shape) -> None:
        if self._nodes and list(self._nodes[-1].output) == [value.name]:
            self._nodes[-1].output[0] = name
        else:
            self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def finished(self) -> GraphProto:
        return helper.make_graph(self._nodes, self._name, self._inputs, self._outputs, self._constants)


def encoded(model: ModelProto, file_format: int, remark: str, lists: Mapping[str, Sequence[str]]) -> bytes:
    """The file, with these in its metadata."""
    model.producer_name, model.producer_version, model.doc_string = "fedmoji", VERSION, remark
    about = {key: json.dumps(names, ensure_ascii=False) for key, names in lists.items()}
    helper.set_model_props(model, {"format": str(file_format), "remark": remark, **about})
    return bytes(model.SerializeToString())
