import signal
import socket

import psutil
import requests

from tests.launched import Launched, wait_for, wheeltapper


def signs_in(up, password):
    with requests.Session() as session:
        session.trust_env = False
        session.get(f"{up.url}/sign-in/")
        form = {"username": "supervisor", "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        return session.post(f"{up.url}/sign-in/", form, allow_redirects=False).status_code == 302


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_depot_is_private_stops_whole_and_keeps_its_data(new_depot, tmp_path):
    with Launched(new_depot, tmp_path / "first.log") as up:
        assert signs_in(up, up.password)
        assert "is running. Stop it first" in wheeltapper(new_depot, "up", "--port", "0").stderr
        new_password = wheeltapper(new_depot, "password").stdout.split()[-1]
        assert not signs_in(up, up.password)
        parts = psutil.Process(up.pid).children(recursive=True)
        listening = {
            link.laddr for part in parts if not gone(part) for link in part.net_connections() if not link.raddr
        }
        assert listening == {("127.0.0.1", up.port)}

        psutil.Process(up.pid).send_signal(signal.SIGINT)
        wait_for(lambda: not up.alive)
        assert not up.failed
        wait_for(lambda: all(map(gone, parts)), 5)

    with Launched(new_depot, tmp_path / "second.log") as up:
        assert "password: " not in up.log.read_text()
        assert signs_in(up, new_password)
        parts = psutil.Process(up.pid).children(recursive=True)
        up.kill()
        wait_for(lambda: all(map(gone, parts)))


def test_a_taken_port_says_what_to_do(new_depot):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = wheeltapper(new_depot, "up", "--port", str(port))
    assert refused.returncode == 1
    assert refused.stderr == f"wheeltapper: Port {port} is taken. Stop what uses it, or add --port {port + 1}.\n"
