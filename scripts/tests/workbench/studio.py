"""A server on version 2 of the Python SDK that uses all that the workbench offers. studio.mjs is its twin.

With the argument `http` it serves on a free loopback port, and otherwise on stdio.
"""

import os
import socket
import sys
from enum import Enum
from typing import Annotated, Literal

import uvicorn
from mcp.server.mcpserver import (
    AcceptedElicitation,
    Context,
    Elicit,
    ElicitationResult,
    ListRoots,
    MCPServer,
    Resolve,
    Sample,
)
from mcp.types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema

server = MCPServer("studio")


class Colour(Enum):
    RED = "red"
    GREEN = "green"


class Size(BaseModel):
    width: float
    height: float


class Canvas(BaseModel):
    id: str
    area: float
    owner: str | None
    colours: list[str]


class Signature(BaseModel):
    name: str
    copies: int = 1


@server.tool(name="canvas.make")
def make(size: Size, colour: Colour, owner: str | None = None) -> Canvas:
    """Make a canvas. Its name and schema get three warnings."""
    return Canvas(id="canvas-7", area=size.width * size.height, owner=owner, colours=["white", colour.value])


@server.tool()
def cured(colour: Literal["red", "green"], count: int | SkipJsonSchema[None] = None) -> str:
    """Written as the warnings advise."""
    return f"{count} {colour}"


@server.tool()
async def dry(context: Context) -> str:
    """Report progress, log, and change the list of tools."""
    for coat in (1, 2):
        await context.report_progress(coat, 2, f"coat {coat}")
    await context.warning("wet paint")
    if context.protocol_version == "2026-07-28":
        await context.notify_tools_changed()
    else:
        await context.session.send_tool_list_changed()
    return "dry"


def ask_for_signature() -> Elicit[Signature]:
    return Elicit("Who signs it?", Signature)


@server.tool()
def sign(answer: Annotated[ElicitationResult[Signature], Resolve(ask_for_signature)]) -> str:
    """Ask the user."""
    if isinstance(answer, AcceptedElicitation):
        return f"{answer.data.copies} signed by {answer.data.name}"
    return f"unsigned: {answer.action}"


def ask_for_title() -> Sample:
    return Sample([SamplingMessage(role="user", content=TextContent(text="Name this painting"))], max_tokens=20)


@server.tool()
def title(reply: Annotated[CreateMessageResult, Resolve(ask_for_title)]) -> str:
    """Ask a model."""
    return f"titled {reply.content.text}" if isinstance(reply.content, TextContent) else "untitled"


def ask_for_roots() -> ListRoots:
    return ListRoots()


@server.tool()
def store(answer: Annotated[ListRootsResult, Resolve(ask_for_roots)]) -> str:
    """Ask for the roots."""
    return f"stored in {answer.roots[0].uri}"


@server.tool()
def painter() -> str:
    """Read the environment."""
    return os.environ["PAINTER"]


@server.tool()
async def mix(context: Context) -> str:
    """Change a resource. This SDK takes subscriptions only in the modern revision."""
    await context.notify_resource_updated("studio://palettes/autumn")
    return "mixed"


@server.resource("studio://palettes/{name}")
def palette(name: str) -> str:
    return f"the {name} palette"


@server.prompt()
def critique(subject: str) -> str:
    return f"Criticise {subject}"


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"port {listener.getsockname()[1]}", flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="warning")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
