"""Where networks run, and how many processes share the machine. Importing this does not load torch."""

import os
import shutil

_MOST_PROCESSES = 16  # each holds a database connection or two, and PostgreSQL allows 100
_BYTES_A_PROCESS = 4 << 30  # of the host's memory and of the card's alike
_BYTES_SPARED = 8 << 30  # of each, for teaching and everything else


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def inspecting_processes() -> int:
    """One process keeps a CPU's cores busy. A GPU outruns one Python interpreter, so it gets one for each core."""
    if not shutil.which("nvidia-smi") or best_device() == "cpu":
        return 1
    import torch

    host = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    room = (min(host, torch.cuda.get_device_properties(0).total_memory) - _BYTES_SPARED) // _BYTES_A_PROCESS
    return max(1, min(len(os.sched_getaffinity(0)), room, _MOST_PROCESSES))


def thread_limits(processes: int) -> dict[str, str]:
    """The environment that holds each of this many processes to its share of the cores."""
    share = str(max(1, (os.cpu_count() or 1) // processes))
    return dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), share) if processes > 1 else {}
