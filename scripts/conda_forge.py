"""Installs packages from conda-forge into a folder, where there is no conda client.

Usage: conda_forge.py FOLDER [--no-deps] SPEC...
"""

import asyncio
import sys

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(folder: str, specs: list[MatchSpec], with_dependencies: bool) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    wanted = [record for record in records if with_dependencies or any(spec.matches(record) for spec in specs)]
    await install(wanted, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    folder, *words = sys.argv[1:]
    specs = [MatchSpec(word) for word in words if word != "--no-deps"]
    asyncio.run(create(folder, specs, "--no-deps" not in words))
