"""Time the two networks as plain graphs in ONNX Runtime, which is the peer of our own code.

python benchmarks/musicnn_onnx.py WEIGHTS.npz PATCHES.npy OUT.npz
"""

import sys
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


def graph(weights: Mapping[str, np.ndarray], network: str) -> bytes:
    """Return a network with every filter, whose output is its tags' probabilities."""
    nodes, constants = [], []

    def node(kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else constant(each) for each in inputs]
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(values: np.ndarray) -> str:
        constants.append(numpy_helper.from_array(values, f"c{len(constants)}"))
        return constants[-1].name

    def of(kind: str, number: int, *names: str) -> list[np.ndarray]:
        layer = f"{kind}_{number}" if number else kind
        return [weights[f"{network}/{layer}/{name}"] for name in names]

    def normalised(values: str, number: int) -> str:
        own = of("batch_normalization", number, "gamma", "beta", "moving_mean", "moving_variance")
        return node("BatchNormalization", values, *own, epsilon=1e-3)

    def convolved(values: str, number: int) -> str:
        kernel, bias = of("conv2d", number, "kernel", "bias")
        pads = (len(kernel) - 1) // 2, 0, len(kernel) // 2, 0
        order = (3, 2, 0, 1) if number < 5 else (3, 1, 0, 2)
        values = node("Conv", values, kernel.transpose(order), bias, pads=pads)
        return node("ReduceMax", normalised(node("Relu", values), number + 1), axes=[3])

    patch = normalised("patch", 0)
    layers = [node("Concat", *(convolved(patch, number) for number in range(5)), axis=1)]
    layers.append(convolved(layers[0], 5))
    for number in (6, 7):
        layers.append(node("Add", convolved(layers[-1], number), layers[-1]))
    frames = node("Concat", *layers, axis=1)
    both = (node(kind, frames, axes=[2]) for kind in ("ReduceMax", "ReduceMean"))
    pooled = normalised(node("Flatten", node("Concat", *both, axis=3)), 9)
    embedding = normalised(
        node("Relu", node("Gemm", pooled, *of("dense", 0, "kernel", "bias"))), 10
    )
    tags = node("Sigmoid", node("Gemm", embedding, *of("dense", 1, "kernel", "bias")))
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("patch", (1, 1, 187, 96)), (tags, (1, 50)))
    )
    made = helper.make_graph(nodes, network, *ends, constants)
    versions = {"opset_imports": [helper.make_opsetid("", 17)], "ir_version": 8}
    return helper.make_model(made, **versions).SerializeToString()


if __name__ == "__main__":
    weights, patches = np.load(sys.argv[1]), np.load(sys.argv[2])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")  # Its fastest setting.
    sessions = [onnxruntime.InferenceSession(graph(weights, n), options) for n in ("msd", "mtt")]
    times = []
    for _ in range(3):
        start = time.process_time()
        tags = [[s.run(None, {"patch": p[None, None]})[0][0] for s in sessions] for p in patches]
        times.append(time.process_time() - start)
    np.savez(sys.argv[3], tags=tags, seconds=np.median(times))
