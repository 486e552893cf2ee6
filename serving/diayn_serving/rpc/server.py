"""Listening for gRPC calls."""

import asyncio
import ipaddress
import signal
from collections.abc import Callable

import grpc

from diayn_serving.deployment.live import LiveModel
from diayn_serving.errors import ServiceError
from diayn_serving.rpc.service import SkillsService
from diayn_serving.rpc.wire import MAX_MESSAGE_BYTES

STOP_GRACE_S = 5.0

_OPTIONS = [
    # Or a second server on the port would silently take half the connections.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # A frozen client is dropped only with the last of these three.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
]


def _checked_host(listen: str, allow_remote: bool) -> tuple[str, str]:
    host, _, port = listen.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise ServiceError(f"Cannot listen on '{listen}': give HOST:PORT, as in 127.0.0.1:50051.")
    # grpc is content with one of a name's addresses, so a second server could take the other.
    host = "127.0.0.1" if host == "localhost" else host
    try:
        local = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        local = False
    if not (local or allow_remote):
        raise ServiceError(
            f"{host} is not a loopback address, and the server has no encryption or "
            "authentication. To listen there all the same, add --allow-insecure-remote."
        )
    return host, port


async def serve(
    model: LiveModel, listen: str, on_ready: Callable[[str], None], allow_remote: bool = False
) -> None:
    """Answer until SIGINT or SIGTERM. `on_ready` gets the address; port 0 picks a free port."""
    host, port = _checked_host(listen, allow_remote)
    server = grpc.aio.server(handlers=[SkillsService(model).handler()], options=_OPTIONS)
    try:
        bound = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise ServiceError(
            f"Cannot listen on {listen}: it is in use, or is not an address of this machine."
        ) from error
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await server.start()
    on_ready(f"{host}:{bound}")
    await stop.wait()
    await server.stop(STOP_GRACE_S)
