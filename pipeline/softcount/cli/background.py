"""The process in which `--detach` runs a job whose cluster softcount starts itself. The job comes on standard input."""

import pickle
import sys

from softcount.cli.allocator import share_one_heap
from softcount.cli.signals import Interrupts, exit_at_once
from softcount.jobs.detached import drive

if __name__ == "__main__":
    share_one_heap()
    job, ticket = pickle.load(sys.stdin.buffer)
    interrupts = Interrupts()
    interrupts.listen()
    try:
        drive(job, ticket)
    finally:
        interrupts.ignore()
        exit_at_once(0)  # Nobody reads this. The job's status says how it ended.
