"""The system calls of a replay, which goes on while a test's fakes are in force."""

from __future__ import annotations

import os
import random
import select
import time


class System:
    """Held in a class for the same reason as `wire.Real`."""

    fork = os.fork
    pipe = os.pipe
    open = os.open
    close = os.close
    dup2 = os.dup2
    kill = os.kill
    getcwd = os.getcwd
    listdir = os.listdir
    select = select.select
    cpu_clock = time.process_time
    random_state = random.getstate
    set_random_state = random.setstate
