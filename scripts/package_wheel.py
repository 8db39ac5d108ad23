"""Packs a binary as a wheel, and prints its path. Usage: package_wheel.py FOLDER BINARY"""

from __future__ import annotations

import base64
import hashlib
import re
import stat
import sys
import zipfile
from pathlib import Path

from package_binary import EXECUTABLE_MODE, FILE_MODE, LICENCE_FILE, NAME, README_FILE, Binary

# A manylinux wheel may count on these being installed.
MANYLINUX_LIBRARY = re.compile(r"(libc|libdl|libgcc_s|libm|libpthread|librt|libutil|ld-linux[\w-]*)\.so\.\d+")
# Installers know no older manylinux tag for Arm.
OLDEST_GLIBC = (2, 17)
# Symbol versions that are no numbers, and the release that brought each.
NAMED_GLIBC_VERSIONS = {"ABI_DT_RELR": "2.36"}
# From this version on, a tag's minor version is always 0.
FIRST_MACOS_WITHOUT_MINOR = 11
PRE_RELEASES = {"alpha": "a", "beta": "b", "rc": "rc"}


def python_version(version: str) -> str:
    """Python spells Cargo's `1.2.0-rc.1` as `1.2.0rc1`."""
    found = re.fullmatch(rf"(\d+\.\d+\.\d+)(?:-({'|'.join(PRE_RELEASES)})\.?(\d+))?", version)
    if not found:
        raise SystemExit(f"error: a wheel cannot have the version {version}; use one like 1.2.0 or 1.2.0-rc.1")
    return found[1] + (PRE_RELEASES[found[2]] + found[3] if found[2] else "")


def linux_tag(binary: Binary) -> str:
    versions = [NAMED_GLIBC_VERSIONS.get(name, name) for name in binary.glibc_versions()]
    numbers = [re.match(r"(\d+)\.(\d+)", version) for version in versions]
    if not numbers or not all(numbers) or not all(map(MANYLINUX_LIBRARY.fullmatch, binary.libraries())):
        # This tag promises nothing about other machines.
        return f"linux_{binary.machine}"
    major, minor = max(OLDEST_GLIBC, *((int(number[1]), int(number[2])) for number in numbers if number))
    return f"manylinux_{major}_{minor}_{binary.machine}"


def macos_tag(binary: Binary) -> str:
    major, minor = binary.oldest_macos()
    if major >= FIRST_MACOS_WITHOUT_MINOR and minor > 0:
        major, minor = major + 1, 0
    return f"macosx_{major}_{minor}_{binary.machine}"


def headers(fields: dict[str, str]) -> bytes:
    return "".join(f"{key}: {value}\n" for key, value in fields.items()).encode()


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"


def write_wheel(folder: Path, binary: Binary) -> Path:
    version = python_version(binary.version)
    tag = f"py3-none-{macos_tag(binary) if binary.system == 'darwin' else linux_tag(binary)}"
    script = f"{NAME}-{version}.data/scripts/{NAME}"
    info = f"{NAME}-{version}.dist-info"
    metadata = {
        "Metadata-Version": "2.4",
        "Name": NAME,
        "Version": version,
        "Summary": binary.summary,
        "License-Expression": binary.licence,
        "License-File": LICENCE_FILE.name,
        "Description-Content-Type": "text/markdown",
    }
    wheel = {"Wheel-Version": "1.0", "Generator": NAME, "Root-Is-Purelib": "false", "Tag": tag}
    files = {
        script: binary.path.read_bytes(),
        f"{info}/licenses/{LICENCE_FILE.name}": LICENCE_FILE.read_bytes(),
        f"{info}/METADATA": headers(metadata) + b"\n" + README_FILE.read_bytes(),
        f"{info}/WHEEL": headers(wheel),
    }
    record = "".join(record_line(path, content) for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    output = folder / f"{NAME}-{version}-{tag}.whl"
    with zipfile.ZipFile(output, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            # The upper half holds the Unix mode.
            entry.external_attr = (stat.S_IFREG | (EXECUTABLE_MODE if path == script else FILE_MODE)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    print(write_wheel(Path(sys.argv[1]), Binary.at(Path(sys.argv[2]))))
