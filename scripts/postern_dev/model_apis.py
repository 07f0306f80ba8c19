"""The four wire formats in which agents ask a model: reading a conversation, and writing one reply."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from postern_dev.harness import Json


@dataclass
class ToolCall:
    # The tool's name as the agent offers it to the model.
    name: str
    arguments: Json


@dataclass
class Reply:
    number: int
    text: str
    # With one, the reply calls a tool and says nothing. A string is a command for the agent's shell tool.
    command: str | ToolCall | None
    input_tokens: int
    output_tokens: int

    def call(self, in_shell: Callable[[str], ToolCall]) -> ToolCall | None:
        """Returns the tool call that the reply makes. `in_shell` gives the call that runs a command."""
        return in_shell(self.command) if isinstance(self.command, str) else self.command


def in_bash(command: str) -> ToolCall:
    return ToolCall("bash", {"command": command, "description": "Do the next step"})


def in_codex_shell(command: str) -> ToolCall:
    return ToolCall("exec_command", {"cmd": command})


def in_gemini_shell(command: str) -> ToolCall:
    return ToolCall("run_shell_command", {"command": command})


class Api(ABC):
    key_variable: str
    address_variable: str
    # What the API's usual address ends in.
    address_path = ""
    key_header: str
    key_scheme = ""
    # A pattern for the paths at which the model is asked.
    path: str

    def is_conversation(self, request: Json) -> bool:
        """Other requests ask for such things as a title."""
        return bool(request.get("tools"))

    def has_needed_headers(self, request: Json, headers: dict[str, str]) -> bool:
        return True

    @abstractmethod
    def prompts(self, request: Json) -> list[str]:
        """Returns the texts that the user has sent, without any tool's output."""

    @abstractmethod
    def encode(self, request: Json, reply: Reply) -> str:
        """Returns the body of the reply: a stream of events, or one JSON object."""


def user_texts(messages: list[Json], field: str) -> list[str]:
    texts = []
    for message in messages:
        if message.get("role") != "user":
            continue
        if isinstance(message[field], str):
            texts.append(message[field])
        else:
            texts.extend(part["text"] for part in message[field] if "text" in part)
    return texts


def named_events(*events: Json) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def plain_events(*events: Json) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class OpenAi(Api):
    key_variable = "OPENAI_API_KEY"
    address_variable = "OPENAI_BASE_URL"
    address_path = "/v1"
    key_header = "authorization"
    key_scheme = "Bearer "


class Responses(OpenAi):
    path = "/v1/responses"

    def prompts(self, request: Json) -> list[str]:
        return user_texts(request["input"], "content")

    def is_conversation(self, request: Json) -> bool:
        has_tools = request.get("tools") or self._is_from_codex(request)
        return bool(has_tools) and "format" not in request.get("text", {})

    def has_needed_headers(self, request: Json, headers: dict[str, str]) -> bool:
        return "x-openai-internal-codex-responses-lite" in headers or not self._is_from_codex(request)

    def _is_from_codex(self, request: Json) -> bool:
        """With its own choice of model, Codex lists its tools in the input, and has them called from JavaScript."""
        return bool(request["input"][0].get("type") == "additional_tools")

    def _item(self, request: Json, reply: Reply) -> Json:
        is_from_codex = self._is_from_codex(request)
        call = reply.call(in_codex_shell if is_from_codex else in_bash)
        if not call:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            return {"type": "message", "role": "assistant", "content": content}
        item = {"call_id": f"call_{reply.number}"}
        arguments = json.dumps(call.arguments)
        if is_from_codex:
            script = f"text(await tools.{call.name}({arguments}))"
            return item | {"type": "custom_tool_call", "name": "exec", "input": script}
        return item | {"type": "function_call", "name": call.name, "arguments": arguments}

    def encode(self, request: Json, reply: Reply) -> str:
        item = self._item(request, reply) | {"id": f"item_{reply.number}", "status": "completed"}
        response = {"id": f"resp_{reply.number}", "object": "response", "created_at": 1, "model": request["model"]}
        usage = {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": 100},
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        events: list[Json] = [
            {"type": "response.created", "response": response | {"output": [], "usage": None}},
            {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        ]
        if not reply.command:
            place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
            events.append({"type": "response.output_text.delta", "delta": reply.text} | place)
        ending = {"status": "completed", "output": [item], "usage": usage}
        return named_events(
            *events,
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response | ending},
        )


class ChatCompletions(OpenAi):
    path = "/v1/chat/completions"

    def prompts(self, request: Json) -> list[str]:
        return user_texts(request["messages"], "content")

    def encode(self, request: Json, reply: Reply) -> str:
        delta: Json = {"role": "assistant"}
        if call := reply.call(in_bash):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            delta["tool_calls"] = [{"index": 0, "id": f"call_{reply.number}", "type": "function", "function": function}]
        else:
            delta["content"] = reply.text
        chunk = {"id": f"chat_{reply.number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if reply.command else "stop"}
        events = [chunk | {"choices": [choice]}]
        # The real API gives a stream's count only to a client that asks for it.
        if request.get("stream_options", {}).get("include_usage"):
            usage = {
                "prompt_tokens": reply.input_tokens,
                "completion_tokens": reply.output_tokens,
                "total_tokens": reply.input_tokens + reply.output_tokens,
            }
            events.append(chunk | {"choices": [], "usage": usage})
        return plain_events(*events) + "data: [DONE]\n\n"


class Gemini(Api):
    key_variable = "GEMINI_API_KEY"
    address_variable = "GOOGLE_GEMINI_BASE_URL"
    key_header = "x-goog-api-key"
    path = r"/v1beta/models/[\w.-]+:(generateContent|streamGenerateContent\?alt=sse)"

    def prompts(self, request: Json) -> list[str]:
        return user_texts(request["contents"], "parts")

    def encode(self, request: Json, reply: Reply) -> str:
        part: Json = {"text": reply.text}
        if call := reply.call(in_gemini_shell):
            part = {"functionCall": {"name": call.name, "args": call.arguments}}
        is_routing = "responseJsonSchema" in request["generationConfig"]
        if is_routing:
            # Gemini has each prompt rated, to choose a model for it. That reply is not streamed.
            part = {"text": json.dumps({"complexity_reasoning": "It is hard.", "complexity_score": 90})}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens - 5,
            "thoughtsTokenCount": 5,
        }
        event = {"candidates": [candidate], "usageMetadata": usage}
        return json.dumps(event) if is_routing else plain_events(event)


class Messages(Api):
    key_variable = "ANTHROPIC_API_KEY"
    address_variable = "ANTHROPIC_BASE_URL"
    key_header = "x-api-key"
    path = r"/v1/messages(\?beta=true)?"

    def has_needed_headers(self, request: Json, headers: dict[str, str]) -> bool:
        return "anthropic-version" in headers

    def prompts(self, request: Json) -> list[str]:
        return user_texts(request["messages"], "content")

    def encode(self, request: Json, reply: Reply) -> str:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply.text}
        if call := reply.call(in_bash):
            block = {"type": "tool_use", "id": f"toolu_{reply.number}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        message = {
            "id": f"msg_{reply.number}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": {"input_tokens": reply.input_tokens - 100, "cache_read_input_tokens": 100, "output_tokens": 1},
        }
        ending = {"stop_reason": "tool_use" if reply.command else "end_turn", "stop_sequence": None}
        return named_events(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": reply.output_tokens}},
            {"type": "message_stop"},
        )
