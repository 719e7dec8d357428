#!python
"""Starts the sennit command, which is kept in the package, beside the libraries that it needs."""

import os
import signal
import sys
from importlib.util import find_spec

# Python ignores these two, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

package = find_spec("sennit")
if package is not None:
    for folder in package.submodule_search_locations or []:
        command = os.path.join(folder, "sennit")
        if os.path.isfile(command):
            os.execv(command, sys.argv)
sys.exit(f"sennit: {sys.executable} cannot find the package sennit, which holds the command")
