# shellcheck shell=bash
# Installs what the checks need and is not there yet. All but Debian's packages goes into the cache folder.

cache=${XPTALLY_CI_CACHE:?}
CLIENT_VERSION=2.1.358
OLDEST_CLIENT_VERSION=2.1.227
# It loads modules, but gives them no status line.
FIRST_MODULE_CLIENT_VERSION=2.1.287
# The toolchain for other systems. conda-forge has it with their standard libraries, or the sources of one.
CROSS_RUST=1.94.0
DEBIAN_PACKAGES=(
    chromium firefox-esr gcc-aarch64-linux-gnu gcc-mingw-w64-x86-64-win32 git iproute2 jq libc6-dev-arm64-cross procps
    qemu-user shellcheck strace tmux tzdata util-linux webkit2gtk-driver wine wine64 xauth xvfb
)

client_binary() {
    echo "$cache/client-$1/node_modules/@anthropic-ai/claude-code-linux-x64/claude"
}

CLAUDE_BIN=$(client_binary "$CLIENT_VERSION")
OLDEST_CLAUDE_BIN=$(client_binary "$OLDEST_CLIENT_VERSION")
FIRST_MODULE_CLAUDE_BIN=$(client_binary "$FIRST_MODULE_CLIENT_VERSION")
export CLAUDE_BIN OLDEST_CLAUDE_BIN FIRST_MODULE_CLAUDE_BIN
export TSC_BIN=$cache/node/node_modules/.bin/tsc PWSH_BIN=$cache/powershell/bin/pwsh WINEPREFIX=$cache/wine
export NODE_BIN=$cache/node-24/bin/node NPM_11_BIN=$cache/npm-11/node_modules/.bin/npm NPM_12_BIN=$cache/npm-12/node_modules/.bin/npm
export GECKODRIVER_BIN=$cache/geckodriver/bin/geckodriver CROSS_TOOLCHAIN=$cache/rust-$CROSS_RUST

# once FOLDER COMMAND...: runs the command unless it has already filled the folder, with these same words.
once() {
    local folder=$1
    shift
    if [ "$(cat "$folder/.made-by" 2>/dev/null)" != "$*" ]; then
        rm -rf "$folder"
        "$@"
        echo "$*" >"$folder/.made-by"
    fi
}

from_conda() {
    once "$1" micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

from_npm() {
    once "$1" npm install --silent --ignore-scripts --prefix "$@"
}

make_wine_prefix() {
    WINEDEBUG=-all unshare -n sh -c '/usr/lib/wine/wine64 wineboot --init && /usr/lib/wine/wineserver --wait'
    x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" \
        .ci/bcryptprimitives.c -ladvapi32
}

install_tools() {
    local installed
    installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${DEBIAN_PACKAGES[@]}" 2>/dev/null || true)
    if [ "$(grep -cx installed <<<"$installed")" -lt "${#DEBIAN_PACKAGES[@]}" ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${DEBIAN_PACKAGES[@]}"
    fi
    { cargo fmt --version && cargo clippy --version; } || rustup component add rustfmt clippy

    once "$cache/python" python3 -m venv "$cache/python"
    "$cache/python/bin/pip" install --quiet --requirement .ci/requirements.txt
    from_conda "$cache/actionlint" actionlint
    from_conda "$cache/geckodriver" geckodriver
    from_conda "$cache/powershell" powershell
    # npm 12 needs a newer Node than Debian's.
    from_conda "$cache/node-24" nodejs=24
    for version in 11.19.1 12.2.3; do
        PATH=$cache/node-24/bin:$PATH from_npm "$cache/npm-${version%%.*}" "npm@$version"
    done
    from_conda "$CROSS_TOOLCHAIN" {rust,rust-src,rust-std-{aarch64,x86_64}-apple-darwin}="$CROSS_RUST" \
        "rust-std-aarch64-unknown-linux-gnu=$CROSS_RUST"
    from_npm "$cache/node" typescript@7.1.2 @biomejs/biome@2.6.11 @types/node@20
    for version in "$CLIENT_VERSION" "$OLDEST_CLIENT_VERSION" "$FIRST_MODULE_CLIENT_VERSION"; do
        from_npm "$cache/client-$version" "@anthropic-ai/claude-code-linux-x64@$version"
    done
}
