"""Adding a skill to an exported policy, whose own arithmetic stays as it is."""

import numpy as np
import onnx
import torch
from onnx import compose, helper, numpy_helper
from torch import Tensor, nn

from diayn_serving.manifest import POLICY_FILE, Probe
from diayn_training.export.draft import Draft
from diayn_training.export.graphs import export_graph
from diayn_training.policy import Policy


class _OneSkill(nn.Module):
    def __init__(self, policy: Policy, skill: int) -> None:
        super().__init__()
        self.policy, self._skill = policy, skill

    def forward(self, obs: Tensor) -> Tensor:
        return self.policy(obs, torch.full_like(obs[:, 0], self._skill, dtype=torch.long))


def splice_skill(draft: Draft, policy: Policy, skill: int) -> None:
    """Make this skill of `policy` the next skill of the draft's policy graph."""
    number, probe = len(draft.parts["skills"]), draft.probes[POLICY_FILE]
    rows = {"obs": torch.tensor(probe.inputs["obs"])}
    content, added = export_graph(POLICY_FILE, _OneSkill(policy, skill), rows, ["actions"], {})
    model = onnx.load_from_string(draft.files[POLICY_FILE])
    old = compose.add_prefix_graph(model.graph, "old/")
    new = compose.add_prefix_graph(onnx.load_from_string(content).graph, "new/")
    constants = {"number": number, "last": number - 1, "axes": [1]}
    nodes = [
        helper.make_node("Identity", ["obs"], ["old/obs"]),
        helper.make_node("Identity", ["obs"], ["new/obs"]),
        helper.make_node("Equal", ["skill", "number"], ["is_new"]),
        helper.make_node("Where", ["is_new", "last", "skill"], ["old/skill"]),
        *old.node,
        *new.node,
        helper.make_node("Unsqueeze", ["is_new", "axes"], ["is_new_column"]),
        helper.make_node("Where", ["is_new_column", "new/actions", "old/actions"], ["actions"]),
    ]
    weights = [numpy_helper.from_array(np.array(v, np.int64), k) for k, v in constants.items()]
    weights += [*old.initializer, *new.initializer]
    inputs, outputs = model.graph.input, model.graph.output
    model.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, inputs, outputs, weights))
    both = Probe(
        file=POLICY_FILE,
        inputs={
            "obs": probe.inputs["obs"] * 2,
            "skill": [*probe.inputs["skill"], *[number] * len(probe.inputs["obs"])],
        },
        outputs={"actions": probe.outputs["actions"] + added.outputs["actions"]},
    )
    draft.add_graph(model.SerializeToString(), both)
