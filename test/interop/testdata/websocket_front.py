"""Serves the stdio MCP server named by its arguments over WebSocket, on $PORT."""

import asyncio
import os
import sys
from subprocess import PIPE

from websockets.asyncio.server import ServerConnection, serve
from websockets.typing import Subprotocol


async def relay(socket: ServerConnection) -> None:
    server = await asyncio.create_subprocess_exec(*sys.argv[1:], stdin=PIPE, stdout=PIPE)
    assert server.stdin and server.stdout

    async def replies(lines: asyncio.StreamReader) -> None:
        async for line in lines:
            await socket.send(line.decode())

    replying = asyncio.create_task(replies(server.stdout))
    try:
        async for message in socket:
            server.stdin.write(f"{message!s}\n".encode())
    finally:
        replying.cancel()
        server.kill()


async def main() -> None:
    port = int(os.environ["PORT"])
    async with serve(relay, "127.0.0.1", port, subprotocols=[Subprotocol("mcp")]) as front:
        await front.serve_forever()


asyncio.run(main())
