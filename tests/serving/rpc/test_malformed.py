"""Any message of the protocol, in any order, gets an answer or a proper status."""

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diayn_serving.rpc import diayn_pb2 as pb

PROPER = {grpc.StatusCode.OK, grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND}
NUMBERS = st.floats(width=32) | st.floats(-2, 2, width=32)


def usually(*good):
    return st.sampled_from([*good] * 6 + [None]).flatmap(
        lambda value: st.text(max_size=5) if value is None else st.just(value)
    )


def lists(size):
    return st.lists(st.floats(), max_size=3) | st.lists(NUMBERS, min_size=size, max_size=size)


@st.composite
def matrices(draw, widths):
    width, rows = draw(st.sampled_from([*widths, *widths, 0])), draw(st.sampled_from([1, 1, 0, 5]))
    values = np.full(width * rows, draw(NUMBERS), "<f4")
    return pb.Matrix(columns=width, data=values.tobytes() + draw(st.sampled_from([b"", b"", b"x"])))


def requests(model):
    robot, name, view = model.bundle.robot, usually(""), usually("", "joints", "velocity")
    vector = (
        st.none() | st.builds(pb.Vector3, x=st.floats(), z=NUMBERS) | st.just(pb.Vector3(z=0.5))
    )
    state = st.builds(
        pb.RobotState,
        stamp_s=st.none() | st.floats(),
        joint_names=st.just(robot.joint_names) | st.lists(name, max_size=3),
        joint_positions=lists(len(robot.joints)),
        joint_velocities=lists(len(robot.joints)),
        orientation=st.builds(pb.Quaternion, w=st.just(1) | st.floats()),
        **dict.fromkeys(("angular_velocity", "position", "linear_velocity"), vector),
    )
    rows, skill = matrices([len(robot.observation)]), usually("0", "stand", "-1")
    named = st.sampled_from([*robot.observation_names, "time", "time_ns", "base.quat.w"])
    motion = (
        st.builds(pb.Motion, rows=rows, stamps_s=lists(5) | lists(1))
        | st.builds(pb.Motion, rows=matrices([2]), columns=st.lists(named, max_size=3))
        | st.builds(pb.Motion, state=state)
    )
    task = st.builds(
        pb.TaskGoal, name=usually("goto", "waypoints"), position=lists(2), frame=usually("", "base")
    )
    kinds = {"skill": skill, "task": task, "imitate": st.builds(pb.ImitationGoal, view=view)}
    steps = st.sampled_from([0, 1, 9, 9, 2**32 - 1])
    goal = st.one_of(
        st.builds(pb.Goal, model=name, steps=steps, **{k: v}) for k, v in kinds.items()
    )
    contents = {"state": state, "observation": rows, "expert": motion, "goal": goal}
    step = st.one_of(st.builds(pb.ExecuteRequest, **{k: v}) for k, v in contents.items())
    opening = st.builds(pb.ExecuteRequest, goal=goal).map(lambda first: [first])
    part = st.builds(pb.InferSkillRequest, motion=motion, view=view)
    return {
        "InferRecording": st.lists(
            st.builds(pb.InferRecordingRequest, part=part, last=st.booleans())
        ),
        "GetModel": st.lists(st.builds(pb.GetModelRequest, model=name), max_size=2),
        "Act": st.lists(st.builds(pb.ActRequest, skill=skill, observations=rows), max_size=2),
        "InferSkill": st.lists(part, max_size=2),
        "WatchSkill": st.lists(
            st.builds(pb.WatchSkillRequest, motion=motion, view=view), max_size=4
        ),
        "Execute": st.builds(list.__add__, opening | st.just([]), st.lists(step, max_size=4)),
    }


@pytest.mark.parametrize("method", pb.DESCRIPTOR.services_by_name["Skills"].methods_by_name)
def test_no_request_is_an_internal_error_or_gets_a_non_finite_action(ant_server, ant, method):
    kind = getattr(pb, f"{method}Response")
    with grpc.insecure_channel(ant_server) as channel:
        send = channel.stream_stream(f"/diayn.v1.Skills/{method}", None, kind.FromString)

        @given(requests(ant)[method])
        def check(messages):
            call = send((message.SerializeToString() for message in messages), timeout=30)
            try:
                for answer in call:
                    if method == "Act":
                        assert np.isfinite(np.frombuffer(answer.actions.data, "<f4")).all()
                    for field in ("action", "command", "probabilities"):
                        assert np.isfinite(list(getattr(answer, field, ()))).all()
            except grpc.RpcError:
                pass
            assert call.code() in PROPER, call.details()

        check()
