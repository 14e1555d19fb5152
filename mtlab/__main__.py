"""``python -m mtlab`` is the ``mtlab`` command."""

from mtlab.cli import launch

if __name__ == "__main__":
    launch()
