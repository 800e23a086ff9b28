"""A real `wheeltapper up`, as another process."""

import re
import socket
import subprocess
import sys
import time

import psutil

from wheeltapper.processes import Process

COMMAND = [sys.executable, "-m", "wheeltapper"]


def wheeltapper(environment, *arguments):
    return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Launched(Process):
    def __init__(self, environment, log, prefix=()):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [*prefix, *COMMAND, "up", "--port", str(self.port)]
        super().__init__("up", command, log, ready=lambda: "is running at" in log.read_text(), env=environment)

    @property
    def password(self):
        return re.search(r"password: (\S+)", self.log.read_text())[1]

    def part(self, word):
        """The launcher's own child whose command line holds this word, or None while it is down."""
        for child in psutil.Process(self.pid).children():
            try:
                if word in " ".join(child.cmdline()):
                    return child
            except psutil.NoSuchProcess:
                continue
        return None
