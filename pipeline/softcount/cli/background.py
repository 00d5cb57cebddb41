"""The process in which `--detach` runs a job whose cluster softcount starts itself. The job comes on standard input."""

import atexit
import os
import pickle
import sys

from softcount.cli.signals import Interrupts
from softcount.tasks.run.detached import drive

if __name__ == "__main__":
    job, ticket = pickle.load(sys.stdin.buffer)
    interrupts = Interrupts()
    interrupts.listen()
    try:
        drive(job, ticket)
    finally:
        interrupts.ignore()
        # A job that was stopped may have left work in a compiled loop, which Python would wait for.
        atexit._run_exitfuncs()
        os._exit(0)  # Nobody reads this. The job's status says how it ended.
