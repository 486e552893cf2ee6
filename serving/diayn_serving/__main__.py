"""`python -m diayn_serving` is the `diayn` command."""

from diayn_serving.cli import main

main()
