"""What the wheel and the npm package say about a redgreen binary that runs on this machine."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

NAME = "redgreen"
ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE = ROOT / "LICENSE"
README_FILE = ROOT / "README.md"
EXECUTABLE_MODE = 0o755
FILE_MODE = 0o644


@dataclass(frozen=True)
class Binary:
    path: Path
    version: str
    summary: str
    licence: str
    system: str
    machine: str

    @staticmethod
    def at(path: Path) -> Binary:
        path = path.resolve()
        return Binary(
            path=path,
            version=output_of(str(path), "--version").split()[1],
            summary=manifest_field(ROOT / "server/cli/Cargo.toml", "description"),
            licence=manifest_field(ROOT / "Cargo.toml", "license"),
            system=platform.system().lower(),
            machine=platform.machine(),
        )

    def libraries(self) -> set[str]:
        """The shared libraries that a Linux binary loads."""
        return set(re.findall(r"\(NEEDED\).*\[(.+)\]", output_of("readelf", "--dynamic", str(self.path))))

    def glibc_versions(self) -> set[str]:
        """The symbol versions, such as `2.34`, that a Linux binary needs of glibc."""
        return set(re.findall(r"Name: GLIBC_(\S+)", output_of("readelf", "--version-info", str(self.path))))

    def oldest_macos(self) -> tuple[int, int]:
        commands = output_of("otool", "-l", str(self.path))
        found = re.search(r"(?:minos|LC_VERSION_MIN_MACOSX\s+cmdsize \d+\s+version) (\d+)\.(\d+)", commands)
        if not found:
            raise SystemExit(f"error: {self.path} names no oldest version of macOS")
        return int(found[1]), int(found[2])


def output_of(*command: str) -> str:
    try:
        return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: could not run {command[0]}: {error}") from error


def manifest_field(manifest: Path, key: str) -> str:
    found = re.search(rf'^{key} = "(.+)"$', manifest.read_text(encoding="utf-8"), re.MULTILINE)
    if not found:
        raise SystemExit(f"error: {manifest} has no {key}")
    return found[1]
