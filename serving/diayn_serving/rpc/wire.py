"""Between this package's types and the protocol's messages, in both directions."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_rows
from diayn_serving.calls import Inference, ModelInfo, Reply, Segment
from diayn_serving.errors import InvalidInputError
from diayn_serving.executor import Outcome, Progress
from diayn_serving.named_state import NamedState, checked_vector
from diayn_serving.recording import MAX_COLUMNS, Recording
from diayn_serving.rpc import diayn_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Skills"].full_name
MAX_MESSAGE_BYTES = 128 * 2**20
MAX_STEP_BYTES = 64 * 2**10
MAX_ROWS = 5_000_000

_OUTCOMES = {
    None: pb.OUTCOME_UNSPECIFIED,
    Outcome.COMPLETED: pb.OUTCOME_COMPLETED,
    Outcome.SUCCEEDED: pb.OUTCOME_SUCCEEDED,
    Outcome.TIMED_OUT: pb.OUTCOME_TIMED_OUT,
    Outcome.FELL: pb.OUTCOME_FELL,
}
_OUTCOMES_BACK = {number: outcome for outcome, number in _OUTCOMES.items()}
_BASE_FIELDS = {
    "orientation": "wxyz",
    "angular_velocity": "xyz",
    "position": "xyz",
    "linear_velocity": "xyz",
}


def _check_size(values: int, what: str) -> None:
    if 4 * values > MAX_MESSAGE_BYTES - 2**16:
        raise InvalidInputError(
            f"{what} has too many values for a message of at most {MAX_MESSAGE_BYTES >> 20} MiB. "
            "Send it in parts, or use the bundle locally."
        )


def check_length(rows: int, what: str) -> None:
    if rows > MAX_ROWS:
        raise InvalidInputError(f"{what} has over {MAX_ROWS:,} rows. Use the bundle locally.")


def _float32_rows(values: ArrayLike, what: str) -> Floats:
    rows = as_rows(values, what)
    _check_size(rows.size, what)
    if rows.dtype != "<f4":
        # What overflows becomes infinity, which the server refuses by name.
        with np.errstate(over="ignore"):
            rows = rows.astype("<f4")
    return rows


def fill_matrix(matrix: pb.Matrix, values: ArrayLike, what: str) -> None:
    """Messages are filled in place, since protobuf copies one that it is handed."""
    rows = _float32_rows(values, what)
    matrix.columns, matrix.data = rows.shape[-1], rows.tobytes()


def decode_matrix(matrix: pb.Matrix, what: str) -> Floats:
    """(N, columns), read-only."""
    data, columns = matrix.data, matrix.columns
    if not data:
        raise InvalidInputError(f"{what} is empty.")
    if columns == 0 or len(data) % (4 * columns):
        raise InvalidInputError(
            f"{what} has {len(data)} bytes, which are not whole rows of {columns} float32 values."
        )
    check_length(len(data) // (4 * columns), what)
    return np.frombuffer(data, "<f4").reshape(-1, columns)


def fill_state(message: pb.RobotState, state: NamedState) -> None:
    message.SetInParent()
    message.joint_names.extend(state.joint_names)
    if state.stamp_s is not None:
        message.stamp_s = state.stamp_s
    for name in ("joint_positions", "joint_velocities"):
        vector = checked_vector(getattr(state, name), len(state.joint_names), name)
        if vector is not None:
            getattr(message, name).extend(vector.tolist())
    for name, axes in _BASE_FIELDS.items():
        if (vector := checked_vector(getattr(state, name), len(axes), name)) is not None:
            part = getattr(message, name)
            for axis, value in zip(axes, vector.tolist(), strict=True):
                setattr(part, axis, value)


def decode_state(message: Any) -> NamedState:
    return NamedState(
        message.joint_names[:],
        message.joint_positions[:],
        message.joint_velocities[:],
        message.stamp_s if message.HasField("stamp_s") else None,
        **{
            name: [getattr(getattr(message, name), axis) for axis in axes]
            for name, axes in _BASE_FIELDS.items()
            if message.HasField(name)
        },
    )


def fill_motion(motion: pb.Motion, recording: Recording) -> None:
    motion.SetInParent()
    motion.columns.extend(recording.columns)
    parts, values = [], 0
    for rows, stamps in recording.chunks:
        values += rows.size + (0 if stamps is None else 2 * len(stamps))
        _check_size(values, recording.name)
        parts.append(_float32_rows(rows, recording.name).tobytes())
        motion.rows.columns = rows.shape[-1]
        if stamps is not None:
            motion.stamps_s.extend(stamps.tolist())
    motion.rows.data = b"".join(parts)


def decode_motion(motion: pb.Motion) -> Recording:
    if max(len(motion.columns), len(motion.state.joint_names)) > MAX_COLUMNS:
        raise InvalidInputError(f"The motion has over {MAX_COLUMNS:,} columns.")
    if motion.HasField("state"):
        return Recording.of(decode_state(motion.state))
    rows = decode_matrix(motion.rows, "The trajectory")
    stamps = np.asarray(motion.stamps_s) if motion.stamps_s else None
    return Recording.of(rows, motion.columns[:], stamps)


def encode_progress(progress: Progress) -> pb.Progress:
    return pb.Progress(
        skill=None if progress.skill is None else pb.Skill(id=progress.skill, name=progress.name),
        reached=progress.reached,
        distance=progress.distance,
        resting=progress.resting,
    )


def decode_progress(message: pb.Progress) -> Progress:
    skill = message.skill.id if message.HasField("skill") else None
    return Progress(skill, message.skill.name, message.reached, message.distance, message.resting)


def encode_reply(reply: Reply, before: Progress) -> pb.ExecuteResponse:
    return pb.ExecuteResponse(
        action=None if reply.action is None else reply.action.tolist(),
        command=None if reply.command is None else reply.command.tolist(),
        steps_done=reply.steps_done,
        outcome=_OUTCOMES[reply.outcome],
        progress=None if reply.progress is before else encode_progress(reply.progress),
    )


def decode_reply(message: pb.ExecuteResponse, before: Progress) -> Reply:
    progress = decode_progress(message.progress) if message.HasField("progress") else before
    outcome = _OUTCOMES_BACK[message.outcome]
    if not message.action:
        return Reply(None, None, message.steps_done, outcome, progress)
    action, command = np.array(message.action[:], np.float32), np.array(message.command[:])
    return Reply(action, command, message.steps_done, outcome, progress)


def encode_info(info: ModelInfo) -> pb.GetModelResponse:
    fields = asdict(info)
    skills = [pb.Skill(id=id, name=name) for id, name in enumerate(fields.pop("skill_names"))]
    views = [pb.View(name=name, columns=columns) for name, columns in fields.pop("views").items()]
    return pb.GetModelResponse(skills=skills, views=views, **fields)


def decode_info(message: pb.GetModelResponse) -> ModelInfo:
    return ModelInfo(
        name=message.name,
        version=message.version,
        rate_hz=message.rate_hz,
        observation_names=tuple(message.observation_names),
        actuator_names=tuple(message.actuator_names),
        command_mode=message.command_mode,
        skill_names=tuple(skill.name for skill in message.skills),
        task_names=tuple(message.task_names),
        views={view.name: tuple(view.columns) for view in message.views},
        model_names=tuple(message.model_names),
    )


def _verdict(inference: Inference) -> dict[str, Any]:
    return {
        "skill": pb.Skill(id=inference.skill, name=inference.name),
        "known": inference.known,
        "probabilities": inference.probabilities,
        "view": inference.view,
        "version": inference.version,
    }


def encode_sighting(inference: Inference) -> pb.WatchSkillResponse:
    return pb.WatchSkillResponse(**_verdict(inference))


def encode_inference(inference: Inference) -> pb.InferSkillResponse:
    segments = [
        pb.Segment(
            start_s=s.start_s, end_s=s.end_s, skill=pb.Skill(id=s.skill, name=s.name), known=s.known
        )
        for s in inference.segments
    ]
    return pb.InferSkillResponse(segments=segments, **_verdict(inference))


def decode_inference(message: pb.InferSkillResponse | pb.WatchSkillResponse) -> Inference:
    return Inference(
        skill=message.skill.id,
        name=message.skill.name,
        known=message.known,
        probabilities=tuple(message.probabilities),
        view=message.view,
        version=message.version,
        segments=tuple(
            Segment(s.start_s, s.end_s, s.skill.id, s.skill.name, s.known)
            for s in getattr(message, "segments", ())
        ),
    )
