"""A trained network as operators inside a model file."""

import io
import warnings

import onnx
import torch
from torch import nn

from keenlens.errors import ModelError
from keenlens.model.graph import OPSET, Graph


def append_network(graph: Graph, network: nn.Module, value: str, shape: tuple[int, ...]) -> list[str]:
    """Apply `network` to `value`, a float tensor of `shape`, and return the names of its outputs."""
    content = io.BytesIO()
    try:
        # The tracing exporter takes under a second, and the one built on torch.export ten times as long.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(network.eval(), (torch.zeros(shape),), content, dynamo=False, opset_version=OPSET)  # type: ignore[arg-type]
    except Exception as error:  # Tracing runs the network's own code, which may raise anything.
        raise ModelError(f"The network cannot be written as ONNX ({error}). Choose another network.") from error
    exported = onnx.compose.add_prefix(onnx.load_model_from_string(content.getvalue()), "network/").graph
    graph.proto.graph.node.append(onnx.helper.make_node("Identity", [value], [exported.input[0].name]))
    graph.proto.graph.node.extend(exported.node)
    graph.proto.graph.initializer.extend(exported.initializer)
    return [output.name for output in exported.output]
