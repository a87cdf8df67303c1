"""`python -m ensviz`: the command line, from a checkout that is not installed."""

from ensviz.cli import main

if __name__ == "__main__":
    main()
