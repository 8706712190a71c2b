#!/usr/bin/env python3
"""Builds the release binaries, and packs them as archives, npm packages and wheels. It publishes nothing.

scripts/release.py build [TARGET...]   puts each binary in dist/binaries/TARGET; by default, all five
scripts/release.py pack                packs every binary that is there into dist/
"""

import argparse
import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]
DOCUMENTS = ("README.md", "LICENSE")
PLUGIN_FILES = (".claude-plugin/plugin.json", "hooks/hooks.json", "hooks/register.ts", "plugin")

Json = dict[str, Any]


@dataclass(frozen=True)
class System:
    target: str
    node_os: str
    node_cpu: str
    wheel_tags: tuple[str, ...]

    @property
    def binary_name(self) -> str:
        return "xptally.exe" if self.node_os == "win32" else "xptally"

    @property
    def npm_name(self) -> str:
        return f"xptally-{self.node_os}-{self.node_cpu}"

    def binary_in(self, dist: Path) -> Path:
        return dist / "binaries" / self.target / self.binary_name


# The Linux binaries are static, so they run with either C library.
SYSTEMS = (
    System("x86_64-unknown-linux-gnu", "linux", "x64", ("manylinux_2_17_x86_64", "musllinux_1_1_x86_64")),
    System("aarch64-unknown-linux-gnu", "linux", "arm64", ("manylinux_2_17_aarch64", "musllinux_1_1_aarch64")),
    System("x86_64-apple-darwin", "darwin", "x64", ("macosx_11_0_x86_64",)),
    System("aarch64-apple-darwin", "darwin", "arm64", ("macosx_11_0_arm64",)),
    System("x86_64-pc-windows-gnu", "win32", "x64", ("win_amd64",)),
)


def run(*argv: str | Path) -> str:
    ran = subprocess.run(argv, stdout=subprocess.PIPE, text=True)
    if ran.returncode != 0:
        sys.exit(f"release.py: {' '.join(map(str, argv))} failed; docs/releasing.md lists the tools that it needs")
    return ran.stdout.strip()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Json) -> None:
    write(path, json.dumps(value, indent=2) + "\n")


def copy_program(source: Path, destination: Path) -> None:
    """The mode is set anew, because a download of the workflow's artifacts loses it."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    destination.chmod(0o755)


def copy_from_repository(names: tuple[str, ...], folder: Path) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name)
        else:
            shutil.copy(ROOT / name, folder / name)


def pack_archive(system: System, dist: Path, stage: Path) -> None:
    name = f"xptally-{VERSION}-{system.target}"
    copy_program(system.binary_in(dist), stage / name / system.binary_name)
    copy_from_repository((*DOCUMENTS, "install.sh"), stage / name)
    kind = "zip" if system.node_os == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(dist / name), kind, stage, name))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    write(dist / f"{archive.name}.sha256", f"{digest}  {archive.name}\n")


def pack_wheel(system: System, dist: Path, stage: Path) -> None:
    """The binary is the wheel's one script, so that no Python runs before it."""
    folder = stage / f"wheel-{system.target}"
    info = folder / f"xptally-{VERSION}.dist-info"
    copy_program(system.binary_in(dist), folder / f"xptally-{VERSION}.data/scripts" / system.binary_name)
    copy_from_repository(("LICENSE",), info / "licenses")
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in system.wheel_tags)
    write(info / "WHEEL", f"Wheel-Version: 1.0\nGenerator: xptally\nRoot-Is-Purelib: false\n{tags}")
    fields = {
        "Metadata-Version": "2.4",
        "Name": "xptally",
        "Version": VERSION,
        "Summary": CRATE["description"],
        "License-Expression": CRATE["license"],
        "License-File": "LICENSE",
        "Description-Content-Type": "text/markdown",
    }
    header = "".join(f"{name}: {value}\n" for name, value in fields.items())
    write(info / "METADATA", f"{header}\n{(ROOT / 'README.md').read_text(encoding='utf-8')}")
    (dist / "wheels").mkdir(exist_ok=True)
    run(sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", dist / "wheels")


def npm_pack(folder: Path, manifest: Json, dist: Path) -> Path:
    write_json(folder / "package.json", manifest)
    (dist / "npm").mkdir(exist_ok=True)
    return dist / "npm" / run("npm", "pack", "--silent", "--pack-destination", dist / "npm", folder)


def pack_npm_binary(system: System, dist: Path, stage: Path) -> Json:
    """Returns the package's entry for the main package's lock file."""
    folder = stage / system.npm_name
    copy_program(system.binary_in(dist), folder / system.binary_name)
    copy_from_repository(("LICENSE",), folder)
    facts = {"version": VERSION, "license": CRATE["license"], "os": [system.node_os], "cpu": [system.node_cpu]}
    description = f"The xptally binary for {system.node_os} on {system.node_cpu}"
    tarball = npm_pack(folder, {"name": system.npm_name, "description": description} | facts, dist)
    integrity = base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
    return facts | {"integrity": f"sha512-{integrity}", "optional": True}


def pack_npm_plugin(binaries: dict[str, Json], dist: Path, stage: Path) -> None:
    """One package is both the `xptally` command and the plugin."""
    folder = stage / "xptally"
    copy_from_repository((*DOCUMENTS, *PLUGIN_FILES), folder)
    copy_program(ROOT / "packaging/npm/cli.js", folder / "cli.js")
    identity = {"name": "xptally", "version": VERSION}
    manifest = identity | {
        "license": CRATE["license"],
        "bin": {"xptally": "cli.js"},
        "optionalDependencies": dict.fromkeys(binaries, VERSION),
    }
    # Claude Code installs a plugin's dependencies only if it has this file.
    packages = {"": manifest} | {f"node_modules/{name}": entry for name, entry in binaries.items()}
    write_json(folder / "npm-shrinkwrap.json", identity | {"lockfileVersion": 3, "packages": packages})
    npm_pack(folder, manifest | {"description": CRATE["description"], "keywords": CRATE["keywords"]}, dist)


def write_marketplace(dist: Path) -> None:
    """The repository's marketplace, with the npm package in place of the repository."""
    marketplace = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text(encoding="utf-8"))
    marketplace["plugins"][0]["source"] = {"source": "npm", "package": "xptally"}
    write_json(dist / "marketplace.json", marketplace)


def build(targets: list[str], dist: Path) -> None:
    known = {system.target: system for system in SYSTEMS}
    if unknown := [target for target in targets if target not in known]:
        sys.exit(f"release.py: no release is made for {unknown[0]}; the targets are {', '.join(known)}")
    for target in targets or known:
        copy_program(Path(run("sh", ROOT / "scripts/build.sh", target)), known[target].binary_in(dist))


def pack(dist: Path) -> None:
    systems = [system for system in SYSTEMS if system.binary_in(dist).is_file()]
    if not systems:
        sys.exit(f"release.py: there is no binary in {dist / 'binaries'}; run `scripts/release.py build` first")
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for system in systems:
            pack_archive(system, dist, stage)
            pack_wheel(system, dist, stage)
        pack_npm_plugin({system.npm_name: pack_npm_binary(system, dist, stage) for system in systems}, dist, stage)
    write_marketplace(dist)
    print(f"Packed xptally {VERSION} into {dist}.")
    if missing := [system.target for system in SYSTEMS if system not in systems]:
        print(f"This is no whole release: it lacks {', '.join(missing)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dist", type=Path, default=ROOT / "dist", help="the folder to fill, in place of dist/")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("build").add_argument("targets", nargs="*", metavar="TARGET")
    verbs.add_parser("pack")
    arguments = parser.parse_args()
    if arguments.verb == "build":
        build(arguments.targets, arguments.dist.resolve())
    else:
        pack(arguments.dist.resolve())


if __name__ == "__main__":
    main()
