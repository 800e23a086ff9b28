"""How fast a depot takes files in, and in how much memory: `python -m benchmarks.upload`.

It starts its own PostgreSQL, Redis and gunicorn, and sends rendered 1400x1024 JPEGs with a manifest through
`wheeltapper upload`'s code: as a folder, as a zip, and then one large file. No worker runs.
"""

import argparse
import io
import os
import re
import shutil
import time
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

from django.core.management import call_command
from PIL import Image

from tests import conftest  # sets Django up on a scratch home, so it comes before anything with models

# isort: split
from benchmarks.depot.material import PER_CAR
from benchmarks.depot.running import cpu_seconds, family
from inspection.scenes import bogie
from tests import depot
from tests.launched import free_port
from webapp.accounts.tokens import issue_token
from webapp.captures.models import Batch
from wheeltapper import servers, services, uploading
from wheeltapper.processes import Process
from wheeltapper.sending import Depot


def write_pass(folder: Path, count: int) -> None:
    """A comment segment makes each file's bytes its own."""
    jpegs = []
    for place in range(8):
        Image.fromarray(bogie.render("bottom", place, 0).pixels).save(content := io.BytesIO(), "JPEG", quality=90)
        jpegs.append(content.getvalue())
    folder.mkdir()
    rows = ["file,camera,car,time"]
    for n in range(count):
        comment = b"\xff\xfe\x00\x22" + f"{folder.name} {n}".ljust(32).encode()
        (folder / f"{n}.jpg").write_bytes(jpegs[n % 8][:2] + comment + jpegs[n % 8][2:])
        rows.append(f"{n}.jpg,bogie-bottom,{n // PER_CAR:04},2026-03-01 08:{n // 6000:02}:{n % 6000 / 100:05.2f}")
    (folder / "manifest.csv").write_text("\n".join(rows))


def peak_megabytes(pid: int) -> int:
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in family(pid))
    return max(int(kilobytes) for status in statuses for kilobytes in re.findall(r"VmHWM:\s*(\d+)", status)) // 1024


def measure(title: str, path: Path, connection: Depot, web: Process, database: Process) -> None:
    def clocks() -> list[float]:
        return [time.perf_counter(), cpu_seconds(web.pid), cpu_seconds(database.pid), time.process_time()]

    files, before = uploading.gather([path]), clocks()
    with redirect_stdout(io.StringIO()):
        uploading.upload(connection, files, {"camera": "bogie-bottom"})
    wall, *cpu = (after - start for after, start in zip(clocks(), before, strict=True))
    count, megabytes = Batch.objects.latest("pk").captures.count(), sum(file.size for file in files) >> 20
    print(
        f"{title}: {count} captures, {megabytes} MB in {wall:.1f} s. "
        f"CPU seconds: web {cpu[0]:.1f}, PostgreSQL {cpu[1]:.1f}, sender {cpu[2]:.1f}; "
        f"{count / sum(cpu[:2]):.0f} captures per server CPU second. Web process peak {peak_megabytes(web.pid)} MB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=4400)
    parser.add_argument("--gigabytes", type=float, default=3, help="of the large file")
    args = parser.parse_args()
    home, port = conftest.HOME, free_port()
    log = home / "logs" / "web.log"
    web = Process("web", services.web(f"127.0.0.1:{port}"), log, ready=lambda: "Booting worker" in log.read_text())
    try:
        with servers.postgres(home) as database, servers.redis(home), web:
            call_command("migrate", verbosity=0)
            depot.taught(depot.camera())
            connection = Depot(f"http://127.0.0.1:{port}", issue_token(depot.user("inspector"), "host", "upload")[1])
            for _ in range(8):  # the web processes load their routes on the first request
                connection.call("GET", "transfers/warming-up/")
            for name in ("folder", "zip"):
                write_pass(home / name, args.pictures)
            measure("folder", home / "folder", connection, web, database)
            with zipfile.ZipFile(home / "pass.zip", "w") as archive:
                for path in (home / "zip").iterdir():
                    archive.write(path, path.name)
            measure("zip", home / "pass.zip", connection, web, database)
            (home / "large.bin").touch()
            os.truncate(home / "large.bin", int(args.gigabytes * 2**30))
            measure("one large file", home / "large.bin", connection, web, database)
    finally:
        shutil.rmtree(home)


if __name__ == "__main__":
    main()
