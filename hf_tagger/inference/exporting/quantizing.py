"""Rewriting a graph's large matrix products and tables in 8 bits.

The scales are fixed, and not taken from each batch, so that texts that share a batch cannot affect each other.
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

Ranges = Mapping[str, tuple[NDArray[Any], NDArray[Any]]]
"""For each input of a product, by name: the lowest and the highest value of each of its channels."""

_WEIGHT_STEPS = 64
"""A CPU without VNNI adds pairs of products in 16 bits, which 2 × 255 × 64 just fits and larger weights overflow."""
_SMOOTHING = 0.7
_HEADROOM = 1.25
"""Other text gives larger values than the calibration saw."""
_RUNTIME_OPS = "com.microsoft"


def products(model: ir.Model) -> dict[ir.Value, list[ir.Node]]:
    """The products by a weight matrix, by their input. The last is the head, which is small and stays exact."""
    found: dict[ir.Value, list[ir.Node]] = {}
    for node in [node for node in model.graph if node.op_type == "MatMul" and _rank(node.inputs[1]) == 2][:-1]:
        assert node.inputs[0] is not None
        found.setdefault(node.inputs[0], []).append(node)
    return found


def quantize(model: ir.Model, ranges: Ranges) -> None:
    editor = _Editor(model.graph)
    for source, nodes in products(model).items():
        _quantize_products(editor, source, nodes, *ranges[str(source.name)])
    tables = [node for node in model.graph if node.op_type == "Gather" and _rank(node.inputs[0]) == 2]
    if tables:
        _quantize_table(editor, max(tables, key=lambda node: _array(node.inputs[0]).size))
    model.opset_imports[_RUNTIME_OPS] = 1
    RemoveUnusedNodesPass()(model)


class _Editor:
    def __init__(self, graph: ir.Graph) -> None:
        self._graph, self._names = graph, (f"int8_{number}" for number in count())

    def constant(self, array: Any, dtype: Any = np.float32) -> ir.Value:
        value = ir.Value(name=next(self._names), const_value=ir.tensor(np.array(array, dtype, order="C")))
        self._graph.register_initializer(value)
        return value

    def add(self, before: ir.Node, op: str, *inputs: ir.Value | None, domain: str = "", **attributes: Any) -> ir.Value:
        node = ir.node(op, inputs, attributes, domain=domain, name=next(self._names))
        node.outputs[0].name = next(self._names)
        self._graph.insert_before(before, node)
        return node.outputs[0]


def _quantize_products(
    editor: _Editor, source: ir.Value, nodes: list[ir.Node], lowest: NDArray[Any], highest: NDArray[Any]
) -> None:
    weights = [_array(node.inputs[1]) for node in nodes]
    # A few channels are many times larger than the rest, and would leave those a step or two. So part of each channel's
    # size is moved into the weights that it meets.
    sizes = np.maximum(-lowest, highest)
    reach = np.abs(np.hstack(weights)).max(1)
    sizes, reach = (np.maximum(values, np.median(values) + 1e-6) for values in (sizes, reach))
    factors = sizes**_SMOOTHING / reach ** (1 - _SMOOTHING)
    low, high = _HEADROOM * min((lowest / factors).min(), 0), _HEADROOM * max((highest / factors).max(), 1e-6)
    scale, zero = editor.constant((high - low) / 255), editor.constant(round(255 * low / (low - high)), np.uint8)
    smooth = editor.add(nodes[0], "Mul", source, editor.constant(1 / factors))
    small = editor.add(nodes[0], "QuantizeLinear", smooth, scale, zero)
    for node, weight in zip(nodes, weights, strict=True):
        steps, scales = _rounded(weight * factors[:, None], 0, _WEIGHT_STEPS)
        result, bias = _with_bias(node)
        inputs = small, editor.constant(steps, np.int8), scale, editor.constant(scales[0]), zero, None, bias
        result.replace_all_uses_with(editor.add(node, "MatMulIntegerToFloat", *inputs, domain=_RUNTIME_OPS))


def _with_bias(product: ir.Node) -> tuple[ir.Value, ir.Value | None]:
    """The product's result and None or, if all that uses it adds a bias, that sum and the bias."""
    result = product.outputs[0]
    users = result.consumers()
    if len(users) == 1 and users[0].op_type == "Add" and _rank(bias := users[0].inputs[1]) == 1:
        return (users[0].outputs[0], bias) if _array(bias).size > 1 else (result, None)
    return result, None


def _quantize_table(editor: _Editor, node: ir.Node) -> None:
    steps, scales = _rounded(_array(node.inputs[0]), 1, 127)
    rows = editor.add(node, "Gather", editor.constant(steps, np.int8), node.inputs[1])
    sizes = editor.add(node, "Gather", editor.constant(scales), node.inputs[1])
    widened = editor.add(node, "Cast", rows, to=ir.DataType.FLOAT)
    node.outputs[0].replace_all_uses_with(editor.add(node, "Mul", widened, sizes))


def _rounded(matrix: NDArray[Any], axis: int, steps: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scales = np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-12) / steps
    return np.round(matrix / scales), scales


def _rank(value: ir.Value | None) -> int | None:
    """Of a stored array of floats. None for anything else."""
    stored = None if value is None else value.const_value
    return stored.numpy().ndim if stored is not None and stored.dtype == ir.DataType.FLOAT else None


def _array(value: ir.Value | None) -> NDArray[Any]:
    assert value is not None and value.const_value is not None
    return value.const_value.numpy()
