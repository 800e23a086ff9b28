"""How long `wheeltapper --help` takes, from starting the process to its end."""

import argparse
import subprocess
from pathlib import Path
from statistics import median
from timeit import repeat

from tests.launched import COMMAND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=20)


def run(args: argparse.Namespace, scratch: Path) -> None:
    def ask() -> None:
        subprocess.run([*COMMAND, "--help"], stdout=subprocess.DEVNULL, cwd=scratch, check=True)

    seconds = repeat(ask, number=1, repeat=args.runs)
    print(f"wheeltapper --help, {args.runs} runs: median {median(seconds):.3f} s, slowest {max(seconds):.3f} s")
