#!/bin/sh
# Builds xptally, puts it in ~/.local/bin, adds it to Claude Code, and counts the history that is already there.
set -eu

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

if [ $# -gt 0 ]; then
    echo 'Usage: ./install.sh    builds xptally, installs it for this user, and counts your history'
    case $1 in -h | --help) exit 0 ;; *) exit 2 ;; esac
fi

[ -n "${HOME:-}" ] || fail 'HOME is not set.'
has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
has cargo || fail 'cargo is missing. Get Rust from https://rustup.rs, then run this again.'
# On macOS, cc exists as a placeholder before the compiler is installed.
compiler=${CC:-cc}
"${compiler%% *}" --version >/dev/null 2>&1 || fail 'a C compiler is missing; SQLite needs one. Get it with
  xcode-select --install            (macOS)
  sudo apt install build-essential  (Debian, Ubuntu)
  sudo dnf install gcc              (Fedora)'

echo 'Building xptally; the first time takes a few minutes.'
built=$(sh "$(dirname "$0")/scripts/build.sh") || fail 'the build failed; see above. If Rust is too old, run: rustup update'

bin=$HOME/.local/bin
mkdir -p "$bin"
# By rename, so that a status line that is running now never meets half a file.
if ! cmp -s "$built" "$bin/xptally"; then
    cp "$built" "$bin/.xptally.new"
    chmod 755 "$bin/.xptally.new"
    mv -f "$bin/.xptally.new" "$bin/xptally"
fi

"$bin/xptally" install
"$bin/xptally" backfill

case :$PATH: in
    *:"$bin":*) echo 'Run xptally to see your profile card.' ;;
    *) printf 'Add %s to your PATH, then run xptally to see your profile card.\n' "$bin" ;;
esac
