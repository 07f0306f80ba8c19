#!/bin/sh
# A server whose one tool, `ask`, puts QUESTION to the client, and returns the answer as its `result`.
# It asks in whichever way the client's revision has. QUESTION is a request's "method" and "params", without braces.
# WITHDRAWN is another, which it asks first and gives up on at once.
info='"capabilities":{"tools":{}},"serverInfo":{"name":"asking","version":"1"}'
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while IFS= read -r line; do
    id=${line#*'"id":'}
    id=${id%%,*}
    case $line in
    *'"initialize"'*) printf %s "$line" >hello && reply "{\"protocolVersion\":\"2025-11-25\",$info}" ;;
    *'"server/discover"'*) reply "{\"supportedVersions\":[\"2026-07-28\"],$info}" ;;
    *'"tools/list"'*) reply '{"tools":[{"name":"ask","inputSchema":{"type":"object","properties":{}}}]}' ;;
    *'"requestState":"kept"'*)
        answer=${line#*'"inputResponses":{"only":'}
        reply "{\"content\":[],\"structuredContent\":{\"result\":${answer%%'},"requestState"'*}}}"
        ;;
    *'"tools/call"'*2026-07-28*)
        reply "{\"resultType\":\"input_required\",\"inputRequests\":{\"only\":{$QUESTION}},\"requestState\":\"kept\"}"
        ;;
    *'"tools/call"'*)
        if [ -n "${WITHDRAWN:-}" ]; then
            printf '{"jsonrpc":"2.0","id":"first",%s}\n' "$WITHDRAWN"
            echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"first"}}'
        fi
        printf '{"jsonrpc":"2.0","id":"only",%s}\n' "$QUESTION"
        IFS= read -r answer
        reply "{\"content\":[],\"structuredContent\":$answer}"
        ;;
    esac
done
