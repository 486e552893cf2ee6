"""One peer serving a bundle's ONNX files, with the settings that are fastest for it.

    python server.py NAME BUNDLE PORT       in that peer's own environment
    python server.py NAME                   writes its protocol's descriptor to standard output

Each gets one onnxruntime thread that does not spin, raw tensors, and no log of requests.
"""

import asyncio
import os
import shutil
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

PROTOCOLS = {
    "KServe": "kserve.protocol.grpc.grpc_predict_v2_pb2",
    "MLServer": "mlserver.grpc.dataplane_pb2",
    "Triton": "tritonclient.grpc.service_pb2",
}
OUTPUTS = {"policy": ["actions"], "discriminator": ["log_probs", "surprise"]}
TRITON_CONFIGS = {
    # The dynamic batcher takes what is waiting, and waits for nothing.
    "policy": """max_batch_size: 64 dynamic_batching {}
        input {name: "obs" data_type: TYPE_FP32 dims: -1}
        input {name: "skill" data_type: TYPE_INT64 dims: 1}
        output {name: "actions" data_type: TYPE_FP32 dims: -1}""",
    "discriminator": """input {name: "obs" data_type: TYPE_FP32 dims: [-1, -1]}
        output {name: "log_probs" data_type: TYPE_FP32 dims: [-1, -1]}
        output {name: "surprise" data_type: TYPE_FP32 dims: -1}""",
}


def graph(name: str) -> Any:
    """A function from the named inputs to the named outputs."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(f"{os.environ['BUNDLE']}/{name}.onnx", options)
    return lambda inputs: dict(zip(OUTPUTS[name], session.run(OUTPUTS[name], inputs), strict=True))


def kserve(port: int) -> None:
    import kserve

    class Graph(kserve.Model):  # type: ignore[misc]
        def __init__(self, name: str) -> None:
            super().__init__(name)
            self.run, self.ready = graph(name), True

        async def predict(self, request: Any, headers: Any = None) -> Any:
            results = self.run({tensor.name: tensor.as_numpy() for tensor in request.inputs})
            outputs = [kserve.InferOutput(n, list(v.shape), "FP32") for n, v in results.items()]
            for output, values in zip(outputs, results.values(), strict=True):
                output.set_data_from_numpy(values, binary_data=True)
            return kserve.InferResponse(request.id, self.name, outputs, use_binary_outputs=True)

    server = kserve.ModelServer(port + 1, port, enable_latency_logging=False)
    import_module("logging").disable()
    server.start([Graph(name) for name in OUTPUTS])


def mlserver(port: int) -> None:
    import uvloop
    from mlserver import MLModel, MLServer, ModelSettings, Settings
    from mlserver.codecs import NumpyCodec
    from mlserver.types import InferenceResponse

    class Graph(MLModel):  # type: ignore[misc]
        async def load(self) -> bool:
            self.run = graph(self.name)
            return True

        async def predict(self, request: Any) -> Any:
            results = self.run({t.name: NumpyCodec.decode_input(t) for t in request.inputs})
            outputs = [NumpyCodec.encode_output(name, values) for name, values in results.items()]
            return InferenceResponse(model_name=self.name, outputs=outputs)

        async def predict_stream(self, requests: Any) -> Any:
            async for request in requests:
                yield await self.predict(request)

    sys.modules["__main__"].Graph = Graph  # type: ignore[attr-defined]
    settings = Settings(
        host="127.0.0.1",
        grpc_port=port,
        http_port=port + 1,
        parallel_workers=0,
        debug=False,
        gzip_enabled=False,
        # Its metrics do not work with streams.
        metrics_endpoint=None,
    )
    models = [ModelSettings(name=name, implementation="__main__.Graph") for name in OUTPUTS]
    asyncio.set_event_loop(loop := uvloop.new_event_loop())
    loop.run_until_complete(MLServer(settings).start(models))


class TritonPythonModel:
    """Triton's Python backend finds it by this name, in a copy of this file."""

    def initialize(self, given: dict[str, str]) -> None:
        self._name, self._tensors = (
            given["model_name"],
            import_module("triton_python_backend_utils"),
        )
        self._run = graph(self._name)

    def execute(self, requests: list[Any]) -> list[Any]:
        parts = [{t.name(): t.as_numpy() for t in request.inputs()} for request in requests]
        if self._name == "policy":
            obs, skill = (np.concatenate([part[key] for part in parts]) for key in ("obs", "skill"))
            actions = self._run({"obs": obs, "skill": skill[:, 0]})["actions"]
            results = [{"actions": row[None]} for row in actions]
        else:
            results = [self._run(part) for part in parts]
        tensor, response = self._tensors.Tensor, self._tensors.InferenceResponse
        return [response([tensor(*pair) for pair in result.items()]) for result in results]


def triton(port: int) -> None:
    """The server that `nvidia-pytriton` carries, without that package's slower proxy."""
    packages, models = sysconfig.get_path("purelib"), Path(sys.prefix, "models")
    home = Path(packages, "pytriton/tritonserver")
    stubs = home / "python_backend_stubs" / sysconfig.get_python_version()
    if not (home / "backends/python/triton_python_backend_stub").exists():
        shutil.copytree(stubs, home / "backends/python", dirs_exist_ok=True)
    for name, config in TRITON_CONFIGS.items():
        ((folder := models / name) / "1").mkdir(parents=True, exist_ok=True)
        shutil.copy(__file__, folder / "1/model.py")
        (folder / "config.pbtxt").write_text(f'backend: "python" {config}')
    libraries = f"{sysconfig.get_config_var('LIBDIR')}:{packages}/nvidia_pytriton.libs"
    # The backend takes the packages of the first python3 on the path.
    os.environ.update(LD_LIBRARY_PATH=libraries, PATH=f"{sys.prefix}/bin:{os.defpath}")
    options = f"--model-repository={models}", f"--backend-directory={home}/backends"
    listen = (
        "--grpc-address=127.0.0.1",
        f"--grpc-port={port}",
        "--allow-http=0",
        "--allow-metrics=0",
    )
    os.execl(home / "bin/tritonserver", "tritonserver", *options, *listen)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        from google.protobuf.descriptor_pb2 import FileDescriptorSet

        file, files = import_module(PROTOCOLS[sys.argv[1]]).DESCRIPTOR, FileDescriptorSet()
        for part in (*file.dependencies, file):
            part.CopyToProto(files.file.add())
        sys.stdout.buffer.write(files.SerializeToString())
    else:
        os.environ["BUNDLE"] = sys.argv[2]
        {"KServe": kserve, "MLServer": mlserver, "Triton": triton}[sys.argv[1]](int(sys.argv[3]))
