"""A child process that can be restarted, and that does not outlive its launcher."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from inspection.errors import InputError

PR_SET_PDEATHSIG = 1
LOG_BYTES = 20_000_000


class Process:
    """Runs `command` in its own process group, with its output appended to `log`. `options` go to Popen."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        stop_signal: signal.Signals = signal.SIGTERM,
        ready: Callable[[], bool] = lambda: True,
        **options: Any,
    ) -> None:
        self.name = name
        self.command = command
        self.log = log
        self.stop_signal = stop_signal
        self.ready = ready
        self.options = options

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait_until_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    @property
    def failed(self) -> bool:
        return bool(self._child.poll())

    def start(self) -> None:
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C then reaches only the launcher, which stops the database last.
                start_new_session=True,
                preexec_fn=(lambda: prctl(PR_SET_PDEATHSIG, int(self.stop_signal))) if prctl else None,
                **self.options,
            )

    def wait_until_ready(self, seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not self.ready():
            if not self.alive or time.monotonic() > deadline:
                raise InputError(f"{self.name} did not start. The end of {self.log}:\n{self.last_words()}")
            time.sleep(0.05)

    def last_words(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])

    def trim_log(self) -> None:
        """Keeps the log, and one earlier part of it, from filling the disk."""
        with contextlib.suppress(OSError):
            if self.log.stat().st_size > LOG_BYTES:
                self.log.with_suffix(".log.1").write_bytes(self.log.read_bytes())
                os.truncate(self.log, 0)

    def ask_to_stop(self) -> None:
        self._child.send_signal(self.stop_signal)

    def stop(self) -> None:
        self.ask_to_stop()
        self.finish(60)

    def finish(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        self.kill()

    def kill(self) -> None:
        """Ends the process at once, and any children that it leaves."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
