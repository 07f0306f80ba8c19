# shellcheck shell=sh
# About the least that can speak the Agent Client Protocol. For each prompt it runs its argument, which finds the request in
# $request, and says what that has printed. The output must need no escaping in JSON.

while IFS= read -r request; do
    case $request in
    *'"method":"initialize"'*)
        result='{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'
        ;;
    *'"method":"session/new"'* | *'"method":"session/load"'*)
        result='{"sessionId":"one"}'
        ;;
    *'"method":"session/prompt"'*)
        update='{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'$(eval "$1")'"}}'
        printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"one","update":%s}}\n' "$update"
        result='{"stopReason":"end_turn"}'
        ;;
    *)
        continue
        ;;
    esac
    id=${request#*'"id":'}
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[!0-9]*}" "$result"
done
