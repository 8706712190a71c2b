#!/bin/sh
# Hands a hook's payload to the xptally binary. A hook's PATH may lack the user's own folders, so they are tried by name.

for binary in "${0%/*}/xptally" "$HOME/.local/bin/xptally" "${CARGO_HOME:-$HOME/.cargo}/bin/xptally"; do
    [ -x "$binary" ] && exec "$binary" hook
done
command -v xptally >/dev/null 2>&1 && exec xptally hook

# Without a binary: say so when the client starts and when asked, and keep quiet on every turn.
help='xptally: the plugin is enabled, but its binary is missing. Run ./install.sh in a clone of the xptally repository.'
case $(tr -d ' \t\r\n') in
    *'"hook_event_name":"UserPromptExpansion"'*) printf '{"decision":"block","reason":"%s"}\n' "$help" ;;
    *'"source":"compact"'* | *'"source":"clear"'*) ;;
    *'"hook_event_name":"SessionStart"'*) printf '{"systemMessage":"%s"}\n' "$help" ;;
esac
exit 0
