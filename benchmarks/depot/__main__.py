"""The whole product, as `wheeltapper up` runs it."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.depot import scale_out, side_frames, startup, throughput

PARTS = {"throughput": throughput, "scale-out": scale_out, "side-frames": side_frames, "startup": startup}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.depot", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, part in PARTS.items():
        command = commands.add_parser(name, help=part.__doc__, description=part.__doc__)
        part.add_arguments(command)
        command.set_defaults(run=part.run)
    args = parser.parse_args()
    # Under /tmp, not TMPDIR: a socket's path ends at 107 bytes.
    with TemporaryDirectory(dir="/tmp") as scratch:
        args.run(args, Path(scratch))


if __name__ == "__main__":
    main()
