#!/bin/sh
# Puts xptally in ~/.local/bin, counts the history that is already there, and adds it to Claude Code.
# A release archive has the binary beside this script. In a clone, it is built first.
set -eu

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

build() {
    has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has cargo || fail 'cargo is missing. Get Rust from https://rustup.rs, then run this again.'
    # On macOS, cc exists as a placeholder before the compiler is installed. On Windows, cargo looks for one.
    compiler=${CC:-cc}
    [ "$name" = xptally.exe ] || "${compiler%% *}" --version >/dev/null 2>&1 || fail 'a C compiler is missing; SQLite needs one. Get it with
  xcode-select --install            (macOS)
  sudo apt install build-essential  (Debian, Ubuntu)
  sudo dnf install gcc              (Fedora)'

    echo 'Building xptally; the first time takes a few minutes.'
    built=$(sh "$here/scripts/build.sh") || fail 'the build failed; see above. If Rust is too old, run: rustup update'
}

if [ $# -gt 0 ]; then
    echo 'Usage: ./install.sh    installs xptally for this user, and counts your history'
    case $1 in -h | --help) exit 0 ;; *) exit 2 ;; esac
fi

[ -n "${HOME:-}" ] || fail 'HOME is not set.'
case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
# Git Bash finds xptally.exe under the name xptally, but a copy needs the whole name.
case ${OS:-} in Windows_NT) name=xptally.exe ;; *) name=xptally ;; esac

if [ -f "$here/Cargo.toml" ]; then
    build
else
    built=$here/$name
    [ -f "$built" ] || fail "there is no $name beside this script. Unpack the whole archive, and run it there."
fi

bin=$HOME/.local/bin
mkdir -p "$bin"
# By rename, so that a status line that is running now never meets half a file.
if ! cmp -s "$built" "$bin/$name"; then
    staged=$bin/.new-$name
    cp "$built" "$staged"
    chmod 755 "$staged"
    if ! "$staged" --version >/dev/null 2>&1; then
        rm -f "$staged"
        if xattr -p com.apple.quarantine "$built" >/dev/null 2>&1; then
            fail "macOS holds back this binary because a browser downloaded it. If you trust the download, run
  xattr -d com.apple.quarantine \"$built\"
and then this script again."
        fi
        fail "this binary does not run here. Get the archive for $(uname -sm)."
    fi
    mv -f "$staged" "$bin/$name"
fi

"$bin/$name" backfill
"$bin/$name" install

case :$PATH: in
    *:"$bin":*) echo 'Run xptally to see your profile card.' ;;
    *) printf 'Add %s to your PATH, then run xptally to see your profile card.\n' "$bin" ;;
esac
