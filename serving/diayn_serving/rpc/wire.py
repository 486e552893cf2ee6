"""Between this package's types and the protocol's messages, in both directions."""

from dataclasses import asdict
from typing import Any

import grpc
import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_rows
from diayn_serving.calls import Inference, ModelInfo, Reply
from diayn_serving.errors import DiaynError, InvalidInputError, NotFoundError, ServiceError
from diayn_serving.executor import Outcome
from diayn_serving.named_state import NamedState, checked_vector
from diayn_serving.rpc import diayn_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Skills"].full_name
MAX_MESSAGE_BYTES = 128 * 2**20

_OUTCOMES = {
    None: pb.OUTCOME_UNSPECIFIED,
    Outcome.COMPLETED: pb.OUTCOME_COMPLETED,
    Outcome.FELL: pb.OUTCOME_FELL,
}
_OUTCOMES_BACK = {number: outcome for outcome, number in _OUTCOMES.items()}
_BASE_FIELDS = {
    "orientation": "wxyz",
    "angular_velocity": "xyz",
    "position": "xyz",
    "linear_velocity": "xyz",
}


def status_of(error: DiaynError) -> grpc.StatusCode:
    found = not isinstance(error, NotFoundError)
    return grpc.StatusCode.INVALID_ARGUMENT if found else grpc.StatusCode.NOT_FOUND


def error_of(failure: Any, address: str) -> DiaynError:
    """For a `grpc.RpcError`."""
    code, details = failure.code(), failure.details()
    if code == grpc.StatusCode.NOT_FOUND:
        return NotFoundError(details)
    if code == grpc.StatusCode.INVALID_ARGUMENT:
        return InvalidInputError(details)
    return ServiceError(f"The call to {address} failed with {code.name}: {details}")


def encode_matrix(values: ArrayLike, what: str) -> pb.Matrix:
    rows = as_rows(values, what)
    if 4 * rows.size > MAX_MESSAGE_BYTES - 2**16:
        raise InvalidInputError(
            f"{what} has {rows.size:,} values, too many for a message of at most "
            f"{MAX_MESSAGE_BYTES >> 20} MiB. Send it in parts, or use the bundle locally."
        )
    if rows.dtype != "<f4":
        # What overflows becomes infinity, which the server refuses by name.
        with np.errstate(over="ignore"):
            rows = rows.astype("<f4")
    return pb.Matrix(columns=rows.shape[-1], data=rows.tobytes())


def decode_matrix(matrix: pb.Matrix, what: str) -> Floats:
    """(N, columns), read-only."""
    data, columns = matrix.data, matrix.columns
    if not data:
        raise InvalidInputError(f"{what} is empty.")
    if columns == 0 or len(data) % (4 * columns):
        raise InvalidInputError(
            f"{what} has {len(data)} bytes, which are not whole rows of {columns} float32 values."
        )
    return np.frombuffer(data, "<f4").reshape(-1, columns)


def encode_state(state: NamedState) -> pb.RobotState:
    count = len(state.joint_names)
    fields: dict[str, Any] = {}
    for name in ("joint_positions", "joint_velocities"):
        if (vector := checked_vector(getattr(state, name), count, name)) is not None:
            fields[name] = vector.tolist()
    for name, axes in _BASE_FIELDS.items():
        if (vector := checked_vector(getattr(state, name), len(axes), name)) is not None:
            fields[name] = dict(zip(axes, vector.tolist(), strict=True))
    return pb.RobotState(stamp_s=state.stamp_s, joint_names=state.joint_names, **fields)


def decode_state(message: Any) -> NamedState:
    return NamedState(
        list(message.joint_names),
        list(message.joint_positions),
        list(message.joint_velocities),
        message.stamp_s if message.HasField("stamp_s") else None,
        **{
            name: [getattr(getattr(message, name), axis) for axis in axes]
            for name, axes in _BASE_FIELDS.items()
            if message.HasField(name)
        },
    )


def encode_reply(reply: Reply) -> pb.ExecuteResponse:
    return pb.ExecuteResponse(
        action=None if reply.action is None else reply.action.tolist(),
        command=None if reply.command is None else reply.command.tolist(),
        steps_done=reply.steps_done,
        outcome=_OUTCOMES[reply.outcome],
    )


def decode_reply(message: pb.ExecuteResponse) -> Reply:
    outcome = _OUTCOMES_BACK[message.outcome]
    if not message.action:
        return Reply(None, None, message.steps_done, outcome)
    action, command = np.array(message.action[:], np.float32), np.array(message.command[:])
    return Reply(action, command, message.steps_done, outcome)


def encode_info(info: ModelInfo) -> pb.GetModelResponse:
    fields = asdict(info)
    skills = [pb.Skill(id=id, name=name) for id, name in enumerate(fields.pop("skill_names"))]
    return pb.GetModelResponse(skills=skills, **fields)


def decode_info(message: pb.GetModelResponse) -> ModelInfo:
    return ModelInfo(
        name=message.name,
        version=message.version,
        rate_hz=message.rate_hz,
        observation_names=tuple(message.observation_names),
        actuator_names=tuple(message.actuator_names),
        command_mode=message.command_mode,
        skill_names=tuple(skill.name for skill in message.skills),
    )


def encode_inference(inference: Inference) -> pb.InferSkillResponse:
    return pb.InferSkillResponse(
        skill=pb.Skill(id=inference.skill, name=inference.name),
        known=inference.known,
        probabilities=inference.probabilities,
        view=inference.view,
        version=inference.version,
    )


def decode_inference(message: pb.InferSkillResponse) -> Inference:
    return Inference(
        skill=message.skill.id,
        name=message.skill.name,
        known=message.known,
        probabilities=tuple(message.probabilities),
        view=message.view,
        version=message.version,
    )
