"""torch modules as ONNX graphs, with their test vectors."""

import logging
import warnings
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from diayn_serving.manifest import Probe
from diayn_serving.robot import Robot

_OPSET = 18


def export_graph(
    file: str,
    module: nn.Module,
    inputs: dict[str, Tensor],
    outputs: list[str],
    metadata: dict[str, str],
) -> tuple[bytes, Probe]:
    """A graph for any number of rows. The example `inputs` become its test vector."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    rows = torch.export.Dim.DYNAMIC
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=[{0: rows} for _ in inputs],
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, with this machine's paths, on every part.
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    for value in (*graph.input, graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = "N"
    for value in graph.output[1:]:
        value.type.tensor_type.shape.dim[0].dim_param = f"N_{value.name}"
    for key, text in metadata.items():
        model.metadata_props.add(key=key, value=text)

    results = module(*inputs.values())
    results = results if isinstance(results, tuple) else (results,)
    return model.SerializeToString(), Probe(
        file=file,
        inputs={name: value.tolist() for name, value in inputs.items()},
        outputs={name: value.tolist() for name, value in zip(outputs, results, strict=True)},
    )


def policy_metadata(robot: Robot) -> dict[str, str]:
    """The keys of mjlab's exports, which deployment tools read: lists with commas between."""

    def listed(values: Iterable[object]) -> str:
        return ",".join(map(str, values))

    actuators = robot.actuators
    servos = robot.command_mode == "position"
    return {
        "joint_names": listed(robot.actuator_names),
        "joint_stiffness": listed(a.stiffness for a in actuators),
        "joint_damping": listed(a.damping for a in actuators),
        # Such tools add this to the scaled action.
        "default_joint_pos": listed(a.offset if servos else a.home for a in actuators),
        "observation_names": listed(robot.observation_names),
        "action_scale": listed(a.scale for a in actuators),
    }
