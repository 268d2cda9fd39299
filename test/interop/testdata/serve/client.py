"""Uses a serving host through the Python SDK, and prints what happens.

The arguments are the SDK's connection mode and the host's URL, or else its command line.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.types import ElicitResult


async def answer(_context, _params):
    return ElicitResult(action="accept", content={"name": "Ada"})


async def report(_done, _total, message):
    print("progress", message)


async def main(mode, target, *args):
    auth = None
    if args:
        target = StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
    else:
        auth = BearerAuth(os.environ["HOST_MCP_TOKEN"])
    async with Client(target, mode=mode, auth=auth, elicitation_callback=answer) as client:
        print("protocol", client.protocol_version)
        for tool in (await client.list_tools()).tools:
            print("tool", tool.name, "reads" if tool.annotations.read_only_hint else "changes")
        for name, arguments in json.loads(os.environ["CALLS"]):
            result = await client.call_tool(name, arguments, progress_callback=report)
            print("failed" if result.is_error else "result", result.content[0].text)


asyncio.run(main(*sys.argv[1:]))
