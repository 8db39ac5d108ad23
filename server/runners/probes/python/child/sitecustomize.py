"""Starts the probe in a Python process that a test has started, which may be of any version."""

import contextlib
import os
import sys

HERE = os.path.dirname(__file__)
OLDEST_PYTHON = (3, 9)

sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    __import__(__name__)
sys.modules.setdefault(__name__, this)

if sys.version_info >= OLDEST_PYTHON and "REDGREEN_CHILD" in os.environ:
    sys.path.insert(0, os.path.dirname(HERE))
    from redgreen_probe.children import begin_in_child

    del sys.path[0]
    begin_in_child()
