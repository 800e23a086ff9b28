import re
import shlex
import subprocess
import sys
from pathlib import Path

from wheeltapper.cli import build_parser


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from wheeltapper.cli import build_parser; build_parser().format_help();"
        "print(*{'torch', 'django', 'celery', 'cv2', 'av'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_every_command_that_the_docs_show_is_one_that_the_parser_takes():
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *(root / "docs").rglob("*.md")]
    blocks = (block for page in pages for block in page.read_text().split("```")[1::2])
    shown = [line for block in blocks for line in re.findall(r"\bwheeltapper +([a-z].*)", block.replace("\\\n", ""))]
    assert len(shown) > 10
    for line in shown:
        build_parser().parse_args(shlex.split(line, comments=True))
