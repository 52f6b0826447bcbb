"""Building one ONNX graph from traced steps, whose inputs and outputs meet by name.

PyTorch traces neither a loop nor a module on a length that depends on the audio, so those are joined here.
"""

import logging
import warnings
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import GraphProto, helper
from onnxscript import optimizer
from torch import Tensor, nn

from emolet.errors import InputError

_OPSET = 20
_IR_VERSION = 10


class _Step(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        # The weights that a method reads are those of its module.
        self.owner, self.function = getattr(function, "__self__", None), function

    def forward(self, inputs: list[Tensor]) -> Any:
        return self.function(*inputs)


@torch.no_grad()
def traced(
    function: Callable[..., Any], inputs: dict[str, Tensor], outputs: list[str], **free: int
) -> GraphProto:
    """A module or function as a graph. `free` gives, by an input's name, its axis of any length."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    shapes = [{free[name]: torch.export.Dim.DYNAMIC} if name in free else None for name in inputs]
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Step(function).eval(),
                (list(inputs.values()),),
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=(shapes,),
                opset_version=_OPSET,
                dynamo=True,
                # The full optimiser takes adding 1e-12 for adding nothing, which turns silence into NaN.
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"PyTorch cannot export this model for waveforms of any length: {reason}") from None
    assert program is not None
    optimizer.inline(program.model)
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    graph = program.model.graph
    # Names must not clash when graphs are joined. That goes for those of lengths too.
    for value in [*graph.initializers.values(), *(value for node in graph for value in node.outputs)]:
        if value.name not in outputs:
            value.name = f"{outputs[0]}/{value.name}"
    for node in graph:
        node.name = f"{outputs[0]}/{node.name}"
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    proto = program.model_proto.graph
    for value in [*proto.input, *proto.output]:
        for axis in value.type.tensor_type.shape.dim:
            axis.ClearField("dim_param")
    return proto


def chained(*steps: GraphProto) -> GraphProto:
    """One graph with the inputs of the first step and the outputs of the last."""
    nodes = [node for step in steps for node in step.node]
    weights = [weight for step in steps for weight in step.initializer]
    return helper.make_graph(nodes, steps[-1].output[0].name, steps[0].input, steps[-1].output, weights)


def for_each(bounds: str, wave: str, body: GraphProto, output: str) -> GraphProto:
    """Run `body` on the part of `wave[1, N]` in each row of `bounds[parts, 2]`, and stack the results."""
    part, result = body.input[0].name, body.output[0]
    shape = ", ".join(str(axis.dim_value) for axis in result.type.tensor_type.shape.dim)
    own = f"{output}_"
    cut = onnx.parser.parse_graph(f"""
        cut (int64 {own}number, bool {own}go) => (bool {own}go_on) {{
            {own}go_on = Identity({own}go)
            {own}row = Gather({bounds}, {own}number)
            {own}first, {own}last = Split<num_outputs = 2>({own}row)
            {own}axis = Constant<value_ints = [1]>()
            {part} = Slice({wave}, {own}first, {own}last, {own}axis)
        }}""")
    step = chained(cut, body)
    step.output.insert(0, cut.output[0])
    loop = onnx.parser.parse_graph(f"""
        loop () => (float[?, {shape}] {output}) {{
            {own}shape = Shape<end = 1>({bounds})
            {own}count = Squeeze({own}shape)
            {own}true = Constant<value = bool {{1}}>()
        }}""")
    loop.node.append(helper.make_node("Loop", [f"{own}count", f"{own}true"], [output], body=step))
    return loop


def as_model(graph: GraphProto, description: dict[str, str]) -> onnx.ModelProto:
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
    helper.set_model_props(model, description)
    return model
