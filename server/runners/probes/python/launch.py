"""Starts pytest with the probe as a plugin: `python launch.py module|script [pytest's arguments]`.

`module` imports as `python -m pytest` does, with the current folder first on the path, and `script` as `pytest` does.
The probe is imported before the project is on the path and is named in no variable, so nothing can shadow it and a
nested pytest does not load it.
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
    first = os.getcwd() if sys.argv[1] == "module" else os.path.dirname(sys.executable)
    sys.path[:1] = [] if safe_path else [first]
    start.run(channel, request, cache, sys.argv[2:])


if __name__ == "__main__":
    main()
