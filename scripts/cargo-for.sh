#!/bin/sh
# Runs a cargo command for another system: scripts/cargo-for.sh TARGET COMMAND [ARGUMENT...]
# docs/releasing.md lists the tools that each target needs.
set -eu
target=${1:?usage: scripts/cargo-for.sh TARGET COMMAND [ARGUMENT...]}
verb=${2:?a cargo command is missing}
shift 2

cargo=cargo
case $(uname -s)-$(uname -m):$target in
    Darwin-*:*-apple-darwin) ;;
    *:*-apple-darwin) cargo="cargo-zigbuild" ;;
    Linux-x86_64:aarch64-*-linux-gnu)
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
        ;;
esac
case $target in *-apple-darwin) export MACOSX_DEPLOYMENT_TARGET=11.0 ;; esac

# A toolchain without this target's standard library builds one from its sources.
if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    export RUSTC_BOOTSTRAP=1
    set -- -Zbuild-std=std,panic_unwind,panic_abort "$@"
fi
exec "$cargo" "$verb" --target "$target" "$@"
