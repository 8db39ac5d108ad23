"""Starts a runner with the probe in it: `python launch.py FOLDER [the runner's arguments]`.

FOLDER comes first on the import path, as it would for the runner's own command.
The probe is imported before the project is on the path and is named in no variable, so nothing can shadow it and a
nested runner does not load it.
"""

import json
import os
import sys


def main() -> None:
    channel = os.environ.pop("REDGREEN_CHANNEL")
    with open(os.path.join(channel, "request.json"), "rb") as file:
        request = json.load(file)
    cache = sys.pycache_prefix = os.path.join(request["cache"], "bytecode")
    sys.dont_write_bytecode = not request["cache_is_writable"]

    here = os.path.dirname(__file__)
    # With a safe path, Python adds neither the script's folder nor the current one.
    safe_path = sys.path[0] != here
    sys.path[: 0 if safe_path else 1] = [here]
    from redgreen_probe import start

    sys.pycache_prefix = None
    sys.path[:1] = [] if safe_path else [os.path.abspath(sys.argv[1])]
    start.run(channel, request, cache, sys.argv[2:])


if __name__ == "__main__":
    main()
