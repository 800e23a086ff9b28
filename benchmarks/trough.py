"""Teaches the trough method on each set and prints its accuracy, teaching time and speed.

python -m benchmarks.trough DATA [--sets concrete rendered] [--validation]
"""

import tempfile
from pathlib import Path

from benchmarks.track import arguments, report, taught

SETS = ("concrete", "rendered")


def main() -> None:
    options = arguments(__doc__, SETS)
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            report(name, *taught("trough", name, options, Path(scratch)))


if __name__ == "__main__":
    main()
