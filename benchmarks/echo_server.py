"""A bare grpc.aio echo on this port of loopback: the floor for a Python gRPC server."""

import asyncio
import sys
from typing import Any

import grpc


async def unary(request: bytes, _: Any) -> bytes:
    return request


async def stream(_: Any, context: Any) -> None:
    while isinstance(request := await context.read(), bytes):
        await context.write(request)


async def main() -> None:
    methods: dict[str, Any] = {
        "Unary": grpc.unary_unary_rpc_method_handler(unary),
        "Stream": grpc.stream_stream_rpc_method_handler(stream),
    }
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Echo", methods)])
    server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(main())
