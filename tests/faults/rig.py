"""A running depot to break, and what must hold afterwards."""

import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import psutil
import requests
import safetensors.numpy
from django.db import OperationalError, connection, transaction
from django.db.models import Count

from inspection.card import Calibration, Card
from inspection.quality import Profile
from tests import depot
from tests.faults import sabotage
from tests.launched import wait_for
from webapp.accounts.models import Token
from webapp.accounts.tokens import issue_token
from webapp.captures.models import Capture, Status
from webapp.inspections.scheduling import CHUNK, schedule
from webapp.jobs.models import Job
from webapp.triage.models import Alarm, AlarmState, Decision, Verdict
from webapp.triage.verdicts import judge

LEASE_SECONDS = 3
PICTURES = 2 * CHUNK + 6
FAULTY = range(1, PICTURES, 7)
GATED = CHUNK + 10  # in the middle of the second job

_noise = np.random.default_rng(0)


def sabotaged(switches):
    """The variables that make a worker load `sabotage`."""
    return {
        "CELERY_CONFIG_MODULE": sabotage.__name__,
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "SABOTAGE": str(switches),
        "CUDA_VISIBLE_DEVICES": "",
    }


def write_model(path):
    anything_goes = Profile(0, 255, 1, 0, [0, 9], [[0.0] * 96], 9, 8).to_card()
    calibration = Calibration(0.5, 0.1, 0.02, [0.2] * 60, supported=True)
    card = Card("bogie", "default", {"foreign object": True}, calibration, quality=anything_goes)
    safetensors.numpy.save_file({"none": np.zeros(1)}, path, card.metadata())
    return path


def picture(number, poisoned=()):
    pixels = _noise.integers(0, 255, (64, 96, 3), np.uint8)
    corners = {GATED: sabotage.GATE} | dict.fromkeys(FAULTY, sabotage.FAULT) | dict.fromkeys(poisoned, sabotage.POISON)
    pixels[:16, :16] = corners.get(number, (0, 0, 0))
    return pixels


def jpegs():
    return {
        f"{number}.jpg": cv2.imencode(".jpg", picture(number)[..., ::-1])[1].tobytes() for number in range(PICTURES)
    }


def database_is_back():
    connection.close()
    with suppress(OperationalError):
        connection.ensure_connection()
        return True
    return False


def kill(process):
    """SIGKILL, for it and all that it started."""
    for victim in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            victim.kill()


class Rig:
    def __init__(self, up, home, switches, has_own_disk):
        self.up, self.home, self.switches, self.has_own_disk = up, home, switches, has_own_disk
        self.secret = issue_token(depot.user(), "camera", Token.Scope.UPLOAD)[1]

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"Bearer {self.secret}"}
            return session.request(method, self.up.url + path, headers=headers, timeout=60, **options)

    def upload(self, name, files):
        parts = [("files", named) for named in files.items()]
        return self.request("POST", "/api/v1/batches/", data={"name": name, "camera": depot.camera().name}, files=parts)

    def web_is_back(self):
        with suppress(requests.ConnectionError):
            return self.request("GET", "/health/web/").ok

    def submit(self, poisoned=()):
        with transaction.atomic():
            batch, camera = depot.batch(), depot.camera()
            for number in range(PICTURES):
                depot.capture(batch, camera, picture(number, poisoned), name=f"{number}.jpg")
            schedule(batch.captures.all())
        return batch

    def reporter(self, name):
        """The worker process that writes this switch, once it has."""
        wait_for((self.switches / name).exists)
        return psutil.Process(int((self.switches / name).read_text()))

    @contextmanager
    def mid_batch(self):
        """Holds a worker in the middle of a batch, with a verdict given, and checks that all ends well."""
        (self.switches / "gate").touch()
        batch = self.submit()
        worker = self.reporter("at-gate")
        alarm = wait_for(batch.alarms.order_by("pk").first)
        judge(alarm, depot.user(), Decision.CONFIRMED)
        yield batch, worker
        self.open_gate()
        self.ends_well(batch)
        assert Alarm.objects.get(pk=alarm.pk).state == AlarmState.CONFIRMED
        assert Verdict.objects.standing().filter(capture__batch=batch).get().alarm == alarm

    def logs(self):
        lines = (
            line for log in (self.home / "logs").iterdir() for line in log.read_text(errors="replace").splitlines()
        )
        return "\n".join(line for line in lines if " INFO/" not in line)

    def forget_logs(self):
        for log in (self.home / "logs").iterdir():
            log.write_text("")

    def open_gate(self):
        (self.switches / "gate").unlink(missing_ok=True)

    @contextmanager
    def down(self, word):
        """Kills a part, and keeps the launcher from restarting it until the block ends."""
        part, launcher = wait_for(lambda: self.up.part(word)), psutil.Process(self.up.pid)
        launcher.send_signal(signal.SIGSTOP)
        try:
            kill(part)
            yield
        finally:
            launcher.send_signal(signal.SIGCONT)
        wait_for(lambda: self.up.part(word) not in (None, part))

    def ends_well(self, batch, failed=()):
        """Within 60 s each capture is inspected exactly once, or visibly is not, and each fault has one alarm."""
        wait_for(database_is_back)
        wait_for(lambda: not batch.captures.filter(status=Status.WAITING).exists(), 60)
        wait_for(lambda: not batch.jobs.filter(state__in=[Job.State.WAITING, Job.State.RUNNING]).exists())
        counted = Capture.objects.filter(batch=batch).annotate(
            runs=Count("inspections", distinct=True),
            found=Count("inspections__findings", distinct=True),
            alarmed=Count("alarms", distinct=True),
        )
        outcomes = {c.name: (c.status, c.reason, c.runs, c.inspection.frames, c.found, c.alarmed) for c in counted}
        assert outcomes == {
            f"{number}.jpg": ("not_inspected", "failed", 1, 0, 0, 0)
            if number in failed
            else ("inspected", "", 1, 1, 1, int(number in FAULTY))
            for number in range(PICTURES)
        }
