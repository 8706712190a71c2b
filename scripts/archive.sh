#!/bin/sh
# Packs this system's release binary into FOLDER, beside its SHA-256.
set -eu
mkdir -p "${1:?usage: scripts/archive.sh FOLDER}"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

binary=$(scripts/build.sh)
name=$("$binary" --version | tr ' ' -)-$(rustc -vV | sed -n 's/^host: //p')
mkdir "$out/$name"
cp "$binary" README.md LICENSE "$out/$name"
cd "$out"
tar -czf "$name.tar.gz" "$name"
rm -r "$name"
shasum -a 256 "$name.tar.gz" >"$name.tar.gz.sha256"
