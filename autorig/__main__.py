"""`python -m autorig`."""

from autorig.cli.main import main

main()
