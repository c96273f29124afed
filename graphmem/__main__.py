"""`python -m graphmem` is the `graphmem` command."""

import sys

from graphmem.cli import main

if __name__ == "__main__":
    sys.exit(main())
