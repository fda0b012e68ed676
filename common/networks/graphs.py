"""The ONNX graph that is stored with a module of the user's own code. It takes one phone's inputs."""

import contextlib
from collections.abc import Iterator

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from onnx.reference import ReferenceEvaluator
from scipy import sparse

from fedmoji.common.arrays import Floats

INPUT, OUTPUT = "features", "probabilities"
_NOT_ARITHMETIC = {"ImageDecoder", "RegexFullMatch", "StringNormalizer", "StringSplit"}


def checked(graph: bytes, inputs: int, outputs: int) -> onnx.ModelProto:
    """A run folder may be a stranger's. Raises ValueError unless this is standard arithmetic on numbers that it holds.

    So it names no file, no operator of another library, and no function or loop.
    """
    try:
        model = onnx.ModelProto.FromString(graph)
        parts = list(within(model))
        if sum(isinstance(part, onnx.GraphProto) for part in parts) != 1 or any(map(_reaches_out, parts)):
            raise ValueError("the graph is more than arithmetic")
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise ValueError("this is no ONNX graph") from error
    ends = [
        (end.name, end.type.tensor_type.elem_type, [each.dim_value for each in end.type.tensor_type.shape.dim])
        for end in (*model.graph.input, *model.graph.output)
    ]
    if ends != [(INPUT, onnx.TensorProto.FLOAT, [1, inputs]), (OUTPUT, onnx.TensorProto.FLOAT, [1, outputs])]:
        raise ValueError("the graph does not fit the model")
    return model


def probabilities(model: onnx.ModelProto, inputs: sparse.csr_array) -> Floats:
    """NaN for a phone on which the graph fails. Raises if it has an operator that onnx cannot evaluate."""
    evaluator = ReferenceEvaluator(model)
    found = np.full((inputs.shape[0], model.graph.output[0].type.tensor_type.shape.dim[1].dim_value), np.nan)
    for phone, (first, last) in enumerate(zip(inputs.indptr, inputs.indptr[1:], strict=False)):
        row = np.zeros((1, inputs.shape[1]), np.float32)
        row[0, inputs.indices[first:last]] = inputs.data[first:last]
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            found[phone] = evaluator.run([OUTPUT], {INPUT: row})[0]  # type: ignore[index]
    return found


def within(message: Message) -> Iterator[Message]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from within(part)


def _reaches_out(part: Message) -> bool:
    match part:
        case onnx.TensorProto():
            return bool(part.external_data or part.data_location)
        case onnx.NodeProto():
            return bool(part.domain) or part.op_type in _NOT_ARITHMETIC
    return isinstance(part, onnx.FunctionProto)
