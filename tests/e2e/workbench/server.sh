#!/bin/sh
# A home-made MCP server. Its argument names a fault to have; TOOLS, RESOURCES and RESULT replace its answers,
# HELLO adds fields to its answer to initialize, and NOTICES are lines that it sends during a call.
fault=${1:-none}
info='"capabilities":{"tools":{},"resources":{},"prompts":{}},"serverInfo":{"name":"home-made","version":"1"}'
echo_tool='{"name":"echo","description":"Returns its request.\nMore.","inputSchema":{"type":"object","required":["text"],"properties":{"text":{"type":"string","description":"Any text."},"count":{"type":"integer","default":1},"tags":{"type":"array","items":{"type":"string"}}}}}'
last_tool='{"name":"last","description":"On page two.","inputSchema":{"type":"object","properties":{}}}'
note='{"uri":"note://one","name":"A note"}'

reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
refuse() { printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}\n' "$id"; }
die() {
    echo "Traceback: $1" >&2
    exit 3
}

[ "$fault" != noisy ] || printf 'Starting\nLoading... '
while IFS= read -r line; do
    id=${line#*'"id":'}
    id=${id%%,*}
    case $fault:$line in
    fragile:[!\{]*) die "bad JSON" ;;
    grumbling:[!\{]*) echo "Traceback: bad JSON" >&2 && echo "bad JSON" ;;
    old:*'"server/discover"'*) die "unknown method" ;;
    modern:*'"server/discover"'*) reply "{\"supportedVersions\":[\"2026-07-28\"],$info}" ;;
    modern:*'"io.modelcontextprotocol/protocolVersion":"2026-07-28"'*) reply "{\"tools\":[$last_tool],\"resources\":[],\"resourceTemplates\":[],\"prompts\":[]}" ;;
    modern:*'"id":'*) refuse ;;
    nulls:*'"tools/list"'*) reply "{\"tools\":[$last_tool],\"nextCursor\":null}" ;;
    blank:*'"prompts/list"'*) reply '{"prompts":[]}' && echo ;;
    both:*'"prompts/list"'*) reply '{"prompts":[]},"error":null' ;;
    muddled:*'"ping"'*) id=77 && reply '{}' ;;
    eager:*'"notifications/initialized"'*) printf '%s\n' "$NOTICES" ;;
    *'"initialize"'*) reply "{\"protocolVersion\":\"2025-06-18\",$info${HELLO:+,$HELLO}}" ;;
    circular:*'"tools/list"'*) reply '{"tools":[],"nextCursor":"again"}' ;;
    unnamed:*'"tools/list"'*'"cursor":""'*) reply "{\"tools\":[$last_tool]}" ;;
    unnamed:*'"tools/list"'* | ending:*'"tools/list"'*) reply "{\"tools\":[$echo_tool],\"nextCursor\":\"\"}" ;;
    lossy:*'"id":17,'*) ;;
    *'"tools/list"'*'"cursor":"two"'*) reply "{\"tools\":[$last_tool]}" ;;
    *'"tools/list"'*) reply "{\"tools\":[${TOOLS:-$echo_tool}],\"nextCursor\":\"two\"}" ;;
    *'"resources/list"'*) reply "{\"resources\":${RESOURCES:-[$note]}}" ;;
    *'"resources/read"'*'"note://one"'*) reply "$RESULT" ;;
    *'"prompts/get"'*) printf %s "$line" >asked && reply "$RESULT" ;;
    *'"prompts/list"'*) reply '{"prompts":[{"name":"greet","arguments":[{"name":"who","required":true}]}]}' ;;
    crashing:*'"tools/call"'*) die "division by zero" ;;
    stuck:*'"tools/call"'*) printf %s "$line" >unanswered ;;
    *'"notifications/cancelled"'*) printf %s "$line" >cancelled ;;
    *'"tools/call"'*)
        : >called
        [ -z "${NOTICES:-}" ] || printf '%s\n' "$NOTICES"
        reply "${RESULT:-"{\"content\":[],\"structuredContent\":$line}"}"
        ;;
    *'"id":'*) refuse ;;
    esac
done
[ "$fault" != lingering ] || exec sleep 600
