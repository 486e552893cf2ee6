from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_COMPLETED: _ClassVar[Outcome]
    OUTCOME_FELL: _ClassVar[Outcome]
    OUTCOME_SUCCEEDED: _ClassVar[Outcome]
    OUTCOME_TIMED_OUT: _ClassVar[Outcome]
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_COMPLETED: Outcome
OUTCOME_FELL: Outcome
OUTCOME_SUCCEEDED: Outcome
OUTCOME_TIMED_OUT: Outcome

class Matrix(_message.Message):
    __slots__ = ("columns", "data")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    columns: int
    data: bytes
    def __init__(self, columns: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class GetModelRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class Skill(_message.Message):
    __slots__ = ("id", "name")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("name", "columns")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    name: str
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., columns: _Optional[_Iterable[str]] = ...) -> None: ...

class GetModelResponse(_message.Message):
    __slots__ = ("name", "version", "rate_hz", "observation_names", "actuator_names", "command_mode", "skills", "task_names", "views", "model_names")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_NAMES_FIELD_NUMBER: _ClassVar[int]
    ACTUATOR_NAMES_FIELD_NUMBER: _ClassVar[int]
    COMMAND_MODE_FIELD_NUMBER: _ClassVar[int]
    SKILLS_FIELD_NUMBER: _ClassVar[int]
    TASK_NAMES_FIELD_NUMBER: _ClassVar[int]
    VIEWS_FIELD_NUMBER: _ClassVar[int]
    MODEL_NAMES_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    rate_hz: float
    observation_names: _containers.RepeatedScalarFieldContainer[str]
    actuator_names: _containers.RepeatedScalarFieldContainer[str]
    command_mode: str
    skills: _containers.RepeatedCompositeFieldContainer[Skill]
    task_names: _containers.RepeatedScalarFieldContainer[str]
    views: _containers.RepeatedCompositeFieldContainer[View]
    model_names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., rate_hz: _Optional[float] = ..., observation_names: _Optional[_Iterable[str]] = ..., actuator_names: _Optional[_Iterable[str]] = ..., command_mode: _Optional[str] = ..., skills: _Optional[_Iterable[_Union[Skill, _Mapping]]] = ..., task_names: _Optional[_Iterable[str]] = ..., views: _Optional[_Iterable[_Union[View, _Mapping]]] = ..., model_names: _Optional[_Iterable[str]] = ...) -> None: ...

class ActRequest(_message.Message):
    __slots__ = ("model", "skill", "observations")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    model: str
    skill: str
    observations: Matrix
    def __init__(self, model: _Optional[str] = ..., skill: _Optional[str] = ..., observations: _Optional[_Union[Matrix, _Mapping]] = ...) -> None: ...

class ActResponse(_message.Message):
    __slots__ = ("actions", "version")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    actions: Matrix
    version: str
    def __init__(self, actions: _Optional[_Union[Matrix, _Mapping]] = ..., version: _Optional[str] = ...) -> None: ...

class Goal(_message.Message):
    __slots__ = ("model", "skill", "task", "imitate", "steps")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    IMITATE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    model: str
    skill: str
    task: TaskGoal
    imitate: ImitationGoal
    steps: int
    def __init__(self, model: _Optional[str] = ..., skill: _Optional[str] = ..., task: _Optional[_Union[TaskGoal, _Mapping]] = ..., imitate: _Optional[_Union[ImitationGoal, _Mapping]] = ..., steps: _Optional[int] = ...) -> None: ...

class TaskGoal(_message.Message):
    __slots__ = ("name", "position", "frame")
    NAME_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    position: _containers.RepeatedScalarFieldContainer[float]
    frame: str
    def __init__(self, name: _Optional[str] = ..., position: _Optional[_Iterable[float]] = ..., frame: _Optional[str] = ...) -> None: ...

class ImitationGoal(_message.Message):
    __slots__ = ("nearest", "view")
    NEAREST_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    nearest: bool
    view: str
    def __init__(self, nearest: bool = ..., view: _Optional[str] = ...) -> None: ...

class Vector3(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class Quaternion(_message.Message):
    __slots__ = ("w", "x", "y", "z")
    W_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    w: float
    x: float
    y: float
    z: float
    def __init__(self, w: _Optional[float] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class RobotState(_message.Message):
    __slots__ = ("stamp_s", "joint_names", "joint_positions", "joint_velocities", "orientation", "angular_velocity", "position", "linear_velocity")
    STAMP_S_FIELD_NUMBER: _ClassVar[int]
    JOINT_NAMES_FIELD_NUMBER: _ClassVar[int]
    JOINT_POSITIONS_FIELD_NUMBER: _ClassVar[int]
    JOINT_VELOCITIES_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    ANGULAR_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    LINEAR_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    stamp_s: float
    joint_names: _containers.RepeatedScalarFieldContainer[str]
    joint_positions: _containers.RepeatedScalarFieldContainer[float]
    joint_velocities: _containers.RepeatedScalarFieldContainer[float]
    orientation: Quaternion
    angular_velocity: Vector3
    position: Vector3
    linear_velocity: Vector3
    def __init__(self, stamp_s: _Optional[float] = ..., joint_names: _Optional[_Iterable[str]] = ..., joint_positions: _Optional[_Iterable[float]] = ..., joint_velocities: _Optional[_Iterable[float]] = ..., orientation: _Optional[_Union[Quaternion, _Mapping]] = ..., angular_velocity: _Optional[_Union[Vector3, _Mapping]] = ..., position: _Optional[_Union[Vector3, _Mapping]] = ..., linear_velocity: _Optional[_Union[Vector3, _Mapping]] = ...) -> None: ...

class ExecuteRequest(_message.Message):
    __slots__ = ("goal", "state", "observation", "expert")
    GOAL_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    EXPERT_FIELD_NUMBER: _ClassVar[int]
    goal: Goal
    state: RobotState
    observation: Matrix
    expert: Motion
    def __init__(self, goal: _Optional[_Union[Goal, _Mapping]] = ..., state: _Optional[_Union[RobotState, _Mapping]] = ..., observation: _Optional[_Union[Matrix, _Mapping]] = ..., expert: _Optional[_Union[Motion, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("skill", "reached", "distance", "resting")
    SKILL_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    RESTING_FIELD_NUMBER: _ClassVar[int]
    skill: Skill
    reached: int
    distance: float
    resting: str
    def __init__(self, skill: _Optional[_Union[Skill, _Mapping]] = ..., reached: _Optional[int] = ..., distance: _Optional[float] = ..., resting: _Optional[str] = ...) -> None: ...

class Accepted(_message.Message):
    __slots__ = ("progress", "version")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    version: str
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., version: _Optional[str] = ...) -> None: ...

class ExecuteResponse(_message.Message):
    __slots__ = ("accepted", "action", "command", "steps_done", "outcome", "progress", "expert")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    STEPS_DONE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    EXPERT_FIELD_NUMBER: _ClassVar[int]
    accepted: Accepted
    action: _containers.RepeatedScalarFieldContainer[float]
    command: _containers.RepeatedScalarFieldContainer[float]
    steps_done: int
    outcome: Outcome
    progress: Progress
    expert: WatchSkillResponse
    def __init__(self, accepted: _Optional[_Union[Accepted, _Mapping]] = ..., action: _Optional[_Iterable[float]] = ..., command: _Optional[_Iterable[float]] = ..., steps_done: _Optional[int] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., expert: _Optional[_Union[WatchSkillResponse, _Mapping]] = ...) -> None: ...

class Motion(_message.Message):
    __slots__ = ("rows", "state", "columns", "stamps_s")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    STAMPS_S_FIELD_NUMBER: _ClassVar[int]
    rows: Matrix
    state: RobotState
    columns: _containers.RepeatedScalarFieldContainer[str]
    stamps_s: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, rows: _Optional[_Union[Matrix, _Mapping]] = ..., state: _Optional[_Union[RobotState, _Mapping]] = ..., columns: _Optional[_Iterable[str]] = ..., stamps_s: _Optional[_Iterable[float]] = ...) -> None: ...

class InferSkillRequest(_message.Message):
    __slots__ = ("model", "motion", "view")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    model: str
    motion: Motion
    view: str
    def __init__(self, model: _Optional[str] = ..., motion: _Optional[_Union[Motion, _Mapping]] = ..., view: _Optional[str] = ...) -> None: ...

class Segment(_message.Message):
    __slots__ = ("start_s", "end_s", "skill", "known")
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    start_s: float
    end_s: float
    skill: Skill
    known: bool
    def __init__(self, start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., skill: _Optional[_Union[Skill, _Mapping]] = ..., known: bool = ...) -> None: ...

class InferSkillResponse(_message.Message):
    __slots__ = ("skill", "known", "probabilities", "view", "version", "segments")
    SKILL_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    skill: Skill
    known: bool
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    view: str
    version: str
    segments: _containers.RepeatedCompositeFieldContainer[Segment]
    def __init__(self, skill: _Optional[_Union[Skill, _Mapping]] = ..., known: bool = ..., probabilities: _Optional[_Iterable[float]] = ..., view: _Optional[str] = ..., version: _Optional[str] = ..., segments: _Optional[_Iterable[_Union[Segment, _Mapping]]] = ...) -> None: ...

class InferRecordingRequest(_message.Message):
    __slots__ = ("part", "last")
    PART_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    part: InferSkillRequest
    last: bool
    def __init__(self, part: _Optional[_Union[InferSkillRequest, _Mapping]] = ..., last: bool = ...) -> None: ...

class InferRecordingResponse(_message.Message):
    __slots__ = ("inference",)
    INFERENCE_FIELD_NUMBER: _ClassVar[int]
    inference: InferSkillResponse
    def __init__(self, inference: _Optional[_Union[InferSkillResponse, _Mapping]] = ...) -> None: ...

class WatchSkillRequest(_message.Message):
    __slots__ = ("model", "motion", "view")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    model: str
    motion: Motion
    view: str
    def __init__(self, model: _Optional[str] = ..., motion: _Optional[_Union[Motion, _Mapping]] = ..., view: _Optional[str] = ...) -> None: ...

class WatchSkillResponse(_message.Message):
    __slots__ = ("skill", "known", "probabilities", "view", "version")
    SKILL_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    skill: Skill
    known: bool
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    view: str
    version: str
    def __init__(self, skill: _Optional[_Union[Skill, _Mapping]] = ..., known: bool = ..., probabilities: _Optional[_Iterable[float]] = ..., view: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...
