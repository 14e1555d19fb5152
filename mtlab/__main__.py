"""``python -m mtlab`` is the ``mtlab`` command."""

import sys

from mtlab.cli import main

if __name__ == "__main__":
    sys.exit(main())
