"""Runs a whole depot on one machine, and restarts any part of it that dies."""

import errno
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import FrameType

from inspection.errors import InputError
from wheeltapper import home, services
from wheeltapper.processes import Process

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RESTART_SECONDS = 5
GRACE_SECONDS = 6


def say(line: str) -> None:
    print(line, flush=True)


def up(demo: bool, host: str, port: int) -> None:
    """Returns when told to stop, with everything stopped."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup is obeyed
            signal.signal(number, _interrupt)
    bind = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    address = _public_address(demo, host, bind)
    _check_port(host, port)
    folder = home.enter(demo)
    say(f"Starting the {'demo ' if demo else ''}depot in {folder}")
    try:
        with home.private_servers(folder, alone=True) as servers, ExitStack() as stack:
            home.migrate()
            unfilled = _demo_is_unfilled()
            sign_in = _sign_in(folder, demo)
            logs = folder / "logs"
            parts = [
                Process("The web server", services.web(bind), logs / "web.log", ready=lambda: _answers(host, port)),
                *(Process(f"The {q} worker", services.worker(q), logs / f"{q}.log") for q in services.QUEUES),
                Process("The sweep", services.sweep(), logs / "sweep.log"),
            ]
            running: list[Process] = []
            stack.callback(_stop_together, running)
            for part in parts:
                part.start()
                running.append(part)
                part.wait_until_ready()
            say(f"\nWheeltapper is running at {address}\n{sign_in}\nCtrl-C stops it; the data stays. Logs: {logs}\n")
            filler = None
            if unfilled:
                filler = Process("Filling the demo", [sys.executable, "-P", "-m", "django", "demo"], logs / "demo.log")
                filler.start()
                running.append(filler)
                say("The demo fills over the next few minutes, as its models are taught and run.")
            _supervise([*servers, *parts], filler)
    except KeyboardInterrupt:
        say("Stopped.")


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    # A second Ctrl-C must not cut the database's shutdown short.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _public_address(demo: bool, host: str, bind: str) -> str:
    loopback = host in ("127.0.0.1", "localhost", "::1")
    if not os.environ.get("WHEELTAPPER_URL") or (demo and loopback):
        if host in ("0.0.0.0", "::", ""):
            raise InputError("Set WHEELTAPPER_URL to the address that people will open, such as https://depot.example.")
        os.environ["WHEELTAPPER_URL"] = f"http://{bind}"
    return os.environ["WHEELTAPPER_URL"]


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is taken. Stop what uses it, or add --port {port + 1}.") from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from error


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _demo_is_unfilled() -> bool:
    from webapp.demo.filling import filling

    return filling() is not None


def _sign_in(folder: Path, demo: bool) -> str:
    """A real depot's first password is shown once. The demo's is kept, so that every start can show it."""
    from django.contrib.auth import get_user_model
    from django.db import connection

    from webapp.accounts.passwords import first_account

    account = first_account()
    note = folder / "demo-sign-in"
    if demo and account:
        note.touch(mode=0o600)
        note.write_text(" ".join(account))
    elif demo and note.exists():
        name, _, password = note.read_text().partition(" ")
        if any(user.check_password(password) for user in get_user_model().objects.filter(username=name)):
            account = name, password
    connection.close()
    command = os.environ.get("WHEELTAPPER_COMMAND", "wheeltapper")  # `./run` names itself: its .venv is not on the PATH
    reset = f"For a new password, run: {command} password{' --demo' if demo else ''}"
    return f"  user:     {account[0]}\n  password: {account[1]}\n{reset}" if account else reset


def _supervise(parts: list[Process], filler: Process | None) -> None:
    restarted: dict[Process, float] = {}
    while True:
        for part in parts:
            part.trim_log()
            if not part.alive and time.monotonic() >= restarted.get(part, -RESTART_SECONDS) + RESTART_SECONDS:
                restarted[part] = time.monotonic()
                part.kill()
                try:
                    part.start()
                    say(f"{part.name} stopped and was restarted. See {part.log}")
                except OSError as error:
                    print(f"{part.name} stopped and could not be restarted: {error}", file=sys.stderr)
        if filler and not filler.alive:
            say(f"{filler.name} failed:\n{filler.last_words()}" if filler.failed else "The demo depot is ready.")
            filler = None
        time.sleep(0.5)


def _stop_together(parts: list[Process]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for part in parts:
        part.ask_to_stop()
    for part in parts:
        part.finish(deadline - time.monotonic())
