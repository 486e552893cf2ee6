"""An ONNX graph on onnxruntime, set up for a control loop."""

import functools
import os

# The Linux wheels send telemetry unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from diayn_serving.errors import DeviceError

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def open_graph(content: bytes, device: str = "cpu") -> onnxruntime.InferenceSession:
    """A session that runs on its caller's thread and never spins while it waits."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    if device not in ("cpu", "cuda"):
        raise DeviceError(f"The device is {device!r:.80}: give cpu or cuda.")
    session = onnxruntime.InferenceSession(content, options, [_CPU], enable_fallback=0)
    return session if device == "cpu" else _moved_to_gpu(content, options)


@functools.cache
def _load_cuda() -> None:
    if _CUDA not in onnxruntime.get_available_providers():
        raise DeviceError(
            "CUDA was asked for, but this onnxruntime is the CPU build. Uninstall it and install "
            "diayn-skills with its 'gpu' extra, or use the device cpu."
        )
    # Finds the CUDA libraries that pip installed. Releases before 1.21 take the system's alone.
    getattr(onnxruntime, "preload_dlls", lambda: None)()


def _moved_to_gpu(
    content: bytes, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    """For a graph that opens on the CPU, so that a failure here is the device's."""
    _load_cuda()
    try:
        # TF32 keeps ten bits of each factor: the robot would not get the actions that were tested.
        providers = [(_CUDA, {"use_tf32": "0"})]
        session = onnxruntime.InferenceSession(content, options, providers, enable_fallback=0)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise DeviceError(f"CUDA was asked for, but onnxruntime cannot use it: {error}") from error
    if _CUDA not in session.get_providers():
        raise DeviceError(
            "CUDA was asked for, but onnxruntime fell back to the CPU: it could not load CUDA and "
            "cuDNN. Its lines above name the library."
        )
    return session
