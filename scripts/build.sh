#!/bin/sh
# Builds the release binary and prints its path. install.sh, the benchmark and the release archives all use this build.
set -eu
cd "$(dirname "$0")/.."

build() {
    messages=$(cargo rustc --locked --release --bin xptally --message-format=json-render-diagnostics -- "$@") || return
    printf '%s\n' "$messages" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

# Loading shared libraries would be a third of a status line's time, so link statically where the C library allows.
if [ "$(uname -s)" = Linux ] && [ -f "$("${CC:-cc}" -print-file-name=libc.a 2>/dev/null)" ]; then
    build -C target-feature=+crt-static -C relocation-model=static || build
else
    build
fi
