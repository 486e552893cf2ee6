"""Listening for gRPC calls."""

import asyncio
import ctypes
import gc
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from diayn_serving.errors import ServiceError
from diayn_serving.rpc.admission import Admission
from diayn_serving.rpc.dispatch import Dispatcher
from diayn_serving.rpc.events import EventLog
from diayn_serving.rpc.models import Models
from diayn_serving.rpc.security import Tls, bearer, is_loopback, split_address
from diayn_serving.rpc.service import SkillsService
from diayn_serving.rpc.wire import MAX_MESSAGE_BYTES, SERVICE

_OPTIONS = [
    # Or a second server on the port would silently take half the connections.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_channelz", 0),
    # A frozen client is dropped only with the last of these three.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
]
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class ServerSettings:
    """`diayn serve --help` describes these."""

    listen: str
    device: str
    metrics: str | None
    tls: Tls | None
    allow_insecure_remote: bool
    allow_remote_metrics: bool
    max_streams: int
    idle_s: float
    grace_s: float


def _check_exposure(settings: ServerSettings, has_token: bool) -> None:
    host, _ = split_address(settings.listen)
    guarded = settings.tls and (has_token or settings.tls.ca)
    if not (is_loopback(host) or guarded or settings.allow_insecure_remote):
        raise ServiceError(
            f"{host} is not a loopback address, so it needs TLS (--tls-cert, --tls-key) and "
            "authentication (--token-file or --tls-ca). To listen there without them, add "
            "--allow-insecure-remote."
        )
    if settings.metrics is not None:
        host, _ = split_address(settings.metrics)
        if not (is_loopback(host) or settings.allow_remote_metrics):
            raise ServiceError(
                f"{host} is not a loopback address, and metrics have no TLS or authentication. "
                "To serve them there all the same, add --allow-remote-metrics."
            )


def _shorten_stalls() -> None:
    """Of the event loop, by work on large messages."""
    # For how long a worker thread may keep it from running Python. The default is 5 ms.
    sys.setswitchinterval(2e-4)
    # glibc would map fresh pages for each copy of a message, which takes longer than the copy.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


def serve(
    sources: Sequence[str], settings: ServerSettings, token: str | None, say: Callable[[str], None]
) -> None:
    """Answer until SIGINT or SIGTERM. `say` gets a line for each model once it is served."""
    header = None if token is None else bearer(token)
    _check_exposure(settings, header is not None)
    with closing(EventLog()) as log:
        models, metrics = Models(sources, settings.device, log), None
        if settings.metrics is not None:
            from diayn_serving.rpc.metrics import Metrics

            metrics = Metrics(models, *split_address(settings.metrics))
        admission = Admission(settings.max_streams, settings.idle_s)
        dispatcher = Dispatcher(models, log, metrics, header, admission)
        _shorten_stalls()
        asyncio.run(_run(dispatcher, settings, log, say))


def _bind(server: grpc.aio.Server, settings: ServerSettings) -> str:
    host, port = split_address(settings.listen)
    try:
        if settings.tls:
            return f"{host}:{server.add_secure_port(f'{host}:{port}', settings.tls.for_server())}"
        return f"{host}:{server.add_insecure_port(f'{host}:{port}')}"
    except RuntimeError as error:
        raise ServiceError(
            f"Cannot listen on {settings.listen}: it is in use, or is not an address of this "
            "machine."
        ) from error


async def _run(
    dispatcher: Dispatcher, settings: ServerSettings, log: EventLog, say: Callable[[str], None]
) -> None:
    server = grpc.aio.server(handlers=[SkillsService(dispatcher).handler()], options=_OPTIONS)
    versions = {name: live.model.bundle.version for name, live in dispatcher.models.live.items()}
    checks = health.aio.HealthServicer()
    for name in (SERVICE, *versions):
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    services = SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME
    reflection.enable_server_reflection(services, server)
    address, stop = _bind(server, settings), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # A full collection would walk all that the imports made, and stall every stream.
    gc.freeze()
    await server.start()
    sweeper = asyncio.create_task(dispatcher.admission.watch())
    metrics = dispatcher.metrics and dispatcher.metrics.address
    log("info", "serving", address=address, metrics=metrics, models=versions)
    for name, version in versions.items():
        say(f"Serving {name}, version {version}, on {address}")

    await stop.wait()
    log("info", "stopping", grace_s=settings.grace_s)
    await checks.enter_graceful_shutdown()
    await server.stop(settings.grace_s)
    sweeper.cancel()
    log("info", "stopped")
