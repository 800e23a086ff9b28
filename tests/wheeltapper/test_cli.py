import subprocess
import sys


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from wheeltapper.cli import build_parser; build_parser().format_help();"
        "print(*{'torch', 'django', 'celery', 'cv2', 'av'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
