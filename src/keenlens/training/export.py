"""A trained network as operators inside a model file."""

import io
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import nn

from keenlens.errors import ModelError
from keenlens.model.graph import OPSET, Graph


def append_network(graph: Graph, network: onnx.ModelProto, value: str, name: str = "weights") -> list[str]:
    """Apply an exported network to `value`, and return the names of its outputs. Uses of one `name` share weights."""
    own = graph.proto.graph
    prefix = f"network{len(own.node)}/"
    exported = onnx.compose.add_prefix(network, prefix).graph
    own.node.append(onnx.helper.make_node("Identity", [value], [exported.input[0].name]))
    held = {tensor.name for tensor in own.initializer}
    for tensor in network.graph.initializer:
        if (shared := f"{name}/{tensor.name}") not in held:
            own.initializer.add().CopyFrom(tensor)
            own.initializer[-1].name = shared
        own.node.append(onnx.helper.make_node("Identity", [shared], [prefix + tensor.name]))
    own.node.extend(exported.node)
    return [output.name for output in exported.output]


def export_network(
    network: nn.Module, shape: tuple[int, ...], *, traced: bool = True, free: Sequence[int] = ()
) -> onnx.ModelProto:
    """Tracing takes under a second. The exporter built on `torch.export` takes several, and knows more operators.

    `free` lists the axes of the input that may have any length, and needs tracing.
    """
    content = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network.eval(),
                (torch.zeros(shape),),
                content if traced else None,  # type: ignore[arg-type]
                dynamo=not traced,
                input_names=["pixels"],
                dynamic_axes={"pixels": {axis: f"axis{axis}" for axis in free}} if free else None,
                opset_version=OPSET,
                verbose=False,
            )
    except Exception as error:  # Exporting runs the network's own code, which may raise anything.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(f"The network cannot be written as ONNX ({cause}). Choose another network.") from error
    return program.model_proto if program else onnx.load_model_from_string(content.getvalue())
