"""`python -m softcount`."""

from softcount.cli import main

main()
