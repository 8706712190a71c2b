#!/usr/bin/env python3
"""Builds the release binaries, and packs them as archives, npm packages and wheels. It publishes nothing.

scripts/release.py build [TARGET...]      puts each binary in dist/binaries/TARGET; by default, all five
scripts/release.py pack [--address URL]   packs every binary that is there into dist/
"""

import argparse
import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]
DOCUMENTS = ("README.md", "LICENSE")
PLUGIN_FILES = (".claude-plugin/plugin.json", "hooks", "plugin")

Json = dict[str, Any]


@dataclass(frozen=True)
class System:
    target: str
    # What `uname -sm` prints there, by which plugin/launch finds the binary.
    uname: str
    node_os: str
    # The binary is built for the first, and also runs on the others.
    node_cpus: tuple[str, ...]
    wheel_tags: tuple[str, ...]

    @property
    def binary_name(self) -> str:
        return "xptally.exe" if self.node_os == "win32" else "xptally"

    @property
    def npm_name(self) -> str:
        return f"xptally-{self.node_os}-{self.node_cpus[0]}"

    def binary_in(self, dist: Path) -> Path:
        return dist / "binaries" / self.target / self.binary_name


def linux_tags(cpu: str) -> tuple[str, ...]:
    """The Linux binaries are static, so they run with either C library."""
    return (f"manylinux_2_17_{cpu}", f"musllinux_1_1_{cpu}")


SYSTEMS = (
    System("x86_64-unknown-linux-gnu", "Linux x86_64", "linux", ("x64",), linux_tags("x86_64")),
    System("aarch64-unknown-linux-gnu", "Linux aarch64", "linux", ("arm64",), linux_tags("aarch64")),
    System("x86_64-apple-darwin", "Darwin x86_64", "darwin", ("x64",), ("macosx_11_0_x86_64",)),
    System("aarch64-apple-darwin", "Darwin arm64", "darwin", ("arm64",), ("macosx_11_0_arm64",)),
    System("x86_64-pc-windows-gnu", "Windows", "win32", ("x64", "arm64"), ("win_amd64", "win_arm64")),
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
    write_checksum(Path(shutil.make_archive(str(dist / name), kind, stage, name)))


def write_checksum(archive: Path) -> str:
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    write(archive.with_name(f"{archive.name}.sha256"), f"{digest}  {archive.name}\n")
    return digest


def pack_plugin_archive(systems: list[System], dist: Path, stage: Path, address: str | None) -> None:
    """A marketplace names one archive for all systems, so it holds every binary."""
    folder = stage / "plugin-archive"
    copy_from_repository((*DOCUMENTS, *PLUGIN_FILES), folder)
    for system in systems:
        copy_program(system.binary_in(dist), folder / "binaries" / system.uname / system.binary_name)
    archive = Path(shutil.make_archive(str(dist / f"xptally-plugin-{VERSION}"), "zip", folder))
    digest = write_checksum(archive)
    if address:
        source = {"source": "archive", "url": f"{address.rstrip('/')}/{archive.name}", "sha256": digest}
        write_marketplace(dist / "marketplace.json", source)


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
    """Not by `npm pack`, which leaves out the lock files that bring the plugin its binary."""
    write_json(folder / "package.json", manifest)
    tarball = dist / "npm" / f"{manifest['name']}-{VERSION}.tgz"
    tarball.parent.mkdir(exist_ok=True)
    with tarfile.open(tarball, "w:gz", format=tarfile.USTAR_FORMAT) as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = archive.gettarinfo(path, f"package/{path.relative_to(folder).as_posix()}")
            entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
            with path.open("rb") as file:
                archive.addfile(entry, file)
    return tarball


def pack_npm_binary(system: System, dist: Path, stage: Path) -> Json:
    """Returns the package's entry for the main package's lock file."""
    folder = stage / system.npm_name
    copy_program(system.binary_in(dist), folder / system.binary_name)
    copy_from_repository(("LICENSE",), folder)
    facts = {"version": VERSION, "license": CRATE["license"], "os": [system.node_os], "cpu": system.node_cpus}
    description = f"The xptally binary for {system.node_os} on {' or '.join(system.node_cpus)}"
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
    # Claude Code installs a plugin's dependencies only if it has a lock file. npm 12 reads only the second name.
    packages = {"": manifest} | {f"node_modules/{name}": entry for name, entry in binaries.items()}
    for lock_file in ("npm-shrinkwrap.json", "package-lock.json"):
        write_json(folder / lock_file, identity | {"lockfileVersion": 3, "packages": packages})
    npm_pack(folder, manifest | {"description": CRATE["description"], "keywords": CRATE["keywords"]}, dist)
    write_marketplace(dist / "marketplace-npm.json", {"source": "npm", "package": "xptally"})


def write_marketplace(path: Path, source: Json) -> None:
    """The repository's marketplace, with a package in place of the repository."""
    marketplace = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text(encoding="utf-8"))
    marketplace["plugins"][0]["source"] = source
    write_json(path, marketplace)


def build(targets: list[str], dist: Path) -> None:
    known = {system.target: system for system in SYSTEMS}
    if unknown := [target for target in targets if target not in known]:
        sys.exit(f"release.py: no release is made for {unknown[0]}; the targets are {', '.join(known)}")
    for target in targets or known:
        copy_program(Path(run("sh", ROOT / "scripts/build.sh", target)), known[target].binary_in(dist))


def pack(dist: Path, address: str | None) -> None:
    systems = [system for system in SYSTEMS if system.binary_in(dist).is_file()]
    if not systems:
        sys.exit(f"release.py: there is no binary in {dist / 'binaries'}; run `scripts/release.py build` first")
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for system in systems:
            pack_archive(system, dist, stage)
            pack_wheel(system, dist, stage)
        pack_npm_plugin({system.npm_name: pack_npm_binary(system, dist, stage) for system in systems}, dist, stage)
        pack_plugin_archive(systems, dist, stage, address)
    print(f"Packed xptally {VERSION} into {dist}.")
    if not address:
        print("There is no marketplace.json, because that needs --address.")
    if missing := [system.target for system in SYSTEMS if system not in systems]:
        print(f"This is no whole release: it lacks {', '.join(missing)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dist", type=Path, default=ROOT / "dist", help="the folder to fill, in place of dist/")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("build").add_argument("targets", nargs="*", metavar="TARGET")
    verbs.add_parser("pack").add_argument(
        "--address", metavar="URL", help="where the release's files will be, by HTTPS"
    )
    arguments = parser.parse_args()
    if arguments.verb == "build":
        build(arguments.targets, arguments.dist.resolve())
    else:
        pack(arguments.dist.resolve(), arguments.address)


if __name__ == "__main__":
    main()
