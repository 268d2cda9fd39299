"""An MCP server on the Python SDK. Its argument is the transport; HTTP ones use $PORT."""

import os
import sys
from typing import Annotated, Any

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("python")


@server.tool()
async def count(to: int, ctx: Context) -> str:
    """Counts, with progress."""
    for step in range(to):
        await ctx.report_progress(step, to, f"step {step}")
    return f"counted to {to}"


class Person(BaseModel):
    name: str


def ask_who() -> Elicit[Person]:
    return Elicit("Who is there?", Person)


@server.tool()
def greet(person: Annotated[Person, Resolve(ask_who)]) -> str:
    """Asks for a name and greets it."""
    return f"hello, {person.name}"


transport: Any = sys.argv[1]
if transport == "stdio":
    server.run(transport)
else:
    server.run(transport, port=int(os.environ["PORT"]))
