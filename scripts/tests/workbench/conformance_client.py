"""The client that the conformance suite runs. For each scenario it uses `postern mcp` as a user would."""

import json
import os
import subprocess
import sys

URL = sys.argv[1]
SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
PROTOCOL = os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"]


def mcp(*words: str, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [os.environ["POSTERN"], "mcp", *words, "--url", URL, "--protocol", PROTOCOL]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=check)


def call(tool: str, arguments: object) -> None:
    mcp("call", tool, "-", stdin=json.dumps(arguments))


def script(*steps: str) -> None:
    mcp("test", "/dev/stdin", stdin="".join(f"[[step]]\n{step}\n" for step in steps))


def main() -> None:
    match SCENARIO:
        case "initialize" | "request-metadata":
            mcp("list")
        case "json-schema-ref-no-deref":
            mcp("list")
            # This is the command that resolves references. It must name the remote one, and not fetch it.
            assert "unresolved_ref" in mcp("check", check=False).stdout
        case "tools_call":
            mcp("call", "add_numbers", "a=2", "b=3")
        case "sse-retry":
            mcp("call", "test_reconnection")
        case "elicitation-sep1034-client-defaults":
            script("call = 'test_client_elicitation_defaults'\nelicitation = 'accept'")
        case "sep-2322-client-request-state":
            asking = [f"call = 'test_mrtr_{tool}'\nelicitation.confirmed = true" for tool in ("echo_state", "no_state")]
            script(*asking, "call = 'test_mrtr_unrelated'", "call = 'test_mrtr_no_result_type'")
        case "http-standard-headers":
            mcp("list")
            mcp("call", "test_headers")
            mcp("read", "file:///path/to/file%20name.txt")
            mcp("prompt", "test_prompt")
        case "http-custom-headers":
            for wanted in json.loads(os.environ["MCP_CONFORMANCE_CONTEXT"])["toolCalls"]:
                call(wanted["name"], wanted["arguments"])
        case "http-invalid-tool-headers":
            for tool in json.loads(mcp("list", "--json").stdout)["tools"]:
                mcp("call", tool["name"], check=False)
        case "json-schema-2020-12-preservation":
            call("json_schema_echo", {"schema": json.loads(mcp("list", "--json").stdout)["tools"][0]["inputSchema"]})
        case "sep-2640-client-no-prefetch":
            mcp("list")
            script("request = 'skills/list'")
        case "sep-2640-client-verify-digest" | "sep-2640-client-verify-size" | "sep-2640-client-verify-frontmatter":
            # The suite sees that the skill was refused by the second file's never being read.
            mcp("read", "skill://pdf-processing/SKILL.md")
            mcp("read", "skill://pdf-processing/references/FORMS.md")
        case _:
            sys.exit(f"no steps are written for {SCENARIO}")


if __name__ == "__main__":
    main()
