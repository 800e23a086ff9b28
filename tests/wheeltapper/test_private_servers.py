import stat
import subprocess
import sys

import pytest

from inspection.errors import InputError
from wheeltapper import programs

OPEN_DEPOT = """
import os, sys, psycopg2
from wheeltapper import home
with home.private_servers(home.enter(demo="demo" in sys.argv)):
    with psycopg2.connect(os.environ["DATABASE_URL"]) as database, database.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS starts (); INSERT INTO starts DEFAULT VALUES")
        cursor.execute("SELECT count(*), current_setting('listen_addresses') FROM starts")
        print(cursor.fetchone(), os.environ["WHEELTAPPER_SECRET_KEY"])
"""


def open_depot(environment, *arguments):
    command = [sys.executable, "-c", OPEN_DEPOT, *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout.rsplit(" ", 1)


def test_a_long_odd_home_inside_a_closed_folder_keeps_its_data_and_key(new_depot, tmp_path):
    home = tmp_path / "车辆段, 100% east" / ("long" * 30)
    new_depot["WHEELTAPPER_HOME"] = str(home)
    tmp_path.chmod(0o700)

    (first, key), (second, same_key) = open_depot(new_depot), open_depot(new_depot)

    assert (first, second) == ("(1, '')", "(2, '')")
    assert key == same_key and len(key) > 50
    for path in (tmp_path, home, home / "postgres", home / "redis", home / "files", home / "secret-key"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_the_demo_never_opens_the_real_database(new_depot, tmp_path):
    new_depot["DATABASE_URL"] = f"postgresql:///real?host={tmp_path}"
    assert open_depot(new_depot, "demo")[0] == "(1, '')"
    assert [path.name for path in (tmp_path / "home").iterdir()] == ["demo"]


def test_a_missing_program_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "CONDA_PREFIX", tmp_path)
    with pytest.raises(InputError, match="apt-get install redis-server"):
        programs.provide("redis")
