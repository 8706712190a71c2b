#!/bin/sh
# Builds the release binary and prints its path: scripts/build.sh [TARGET], by default for this system.
# install.sh, the benchmark and every package use this build.
set -eu
cd "$(dirname "$0")/.."

host=$(rustc -vV | sed -n 's/^host: //p')
target=${1:-$host}

build() {
    set -- rustc --locked --release --bin xptally --message-format=json-render-diagnostics -- "$@"
    if [ "$target" = "$host" ]; then
        messages=$(cargo "$@") || return
    else
        messages=$(sh scripts/cargo-for.sh "$target" "$@") || return
    fi
    # The second command turns the backslashes of a Windows path, doubled in JSON, into slashes.
    printf '%s\n' "$messages" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' | sed 's|\\\\|/|g'
}

# Loading shared libraries would be a third of a status line's time.
build_static() {
    build -C target-feature=+crt-static -C relocation-model=static
}

case $target in
    *-linux-*)
        if [ $# -gt 0 ]; then
            # A named target is for a release, which must run on any distribution.
            build_static
        elif [ -f "$("${CC:-cc}" -print-file-name=libc.a 2>/dev/null)" ]; then
            build_static || build
        else
            build
        fi
        ;;
    *) build ;;
esac
