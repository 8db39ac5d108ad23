"""Packs a binary as an npm package, and prints its path. Usage: package_npm.py FOLDER BINARY"""

from __future__ import annotations

import io
import json
import sys
import tarfile
from pathlib import Path

from package_binary import EXECUTABLE_MODE, FILE_MODE, LICENCE_FILE, NAME, README_FILE, Binary

# What `process.arch` calls a machine, where `uname -m` differs.
NODE_CPUS = {"x86_64": "x64", "aarch64": "arm64", "i686": "ia32", "armv7l": "arm", "ppc64le": "ppc64"}
COMMAND = f"bin/{NAME}"
COMPRESSION_LEVEL = 6


def libc(binary: Binary) -> str | None:
    """None for macOS, and for a static binary."""
    if binary.system != "linux" or not binary.libraries():
        return None
    return "glibc" if binary.glibc_versions() else "musl"


def manifest(binary: Binary) -> dict[str, object]:
    family = libc(binary)
    return {
        "name": NAME,
        "version": binary.version,
        "description": binary.summary,
        "license": binary.licence,
        # A registry takes one package for each name and version, and this one suits only one platform.
        "private": True,
        "bin": {NAME: COMMAND},
        "os": [binary.system],
        "cpu": [NODE_CPUS.get(binary.machine, binary.machine)],
        **({"libc": [family]} if family else {}),
    }


def write_package(folder: Path, binary: Binary) -> Path:
    files = {
        "package.json": (json.dumps(manifest(binary), indent=2) + "\n").encode(),
        LICENCE_FILE.name: LICENCE_FILE.read_bytes(),
        README_FILE.name: README_FILE.read_bytes(),
        COMMAND: binary.path.read_bytes(),
    }
    output = folder / f"{NAME}-{binary.version}-{binary.system}-{binary.machine}.npm.tgz"
    with tarfile.open(output, "w:gz", compresslevel=COMPRESSION_LEVEL) as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(content)
            entry.mode = EXECUTABLE_MODE if path == COMMAND else FILE_MODE
            archive.addfile(entry, io.BytesIO(content))
    return output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    print(write_package(Path(sys.argv[1]), Binary.at(Path(sys.argv[2]))))
