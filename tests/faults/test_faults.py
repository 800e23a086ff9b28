import errno
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
import requests
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models.functions import Now

from tests import depot
from tests.faults.rig import LEASE_SECONDS, PICTURES, database_is_back, jpegs, kill
from tests.launched import wait_for
from webapp.captures.models import Batch, Status
from webapp.inspections.models import Inspection
from webapp.jobs.models import Job
from webapp.operations import backlog, stocktake


def lost_attempts(batch):
    return list(batch.jobs.exclude(state=Job.State.DONE, attempts=1).values_list("state", "attempts", "error"))


def test_a_workers_child_is_killed(rig):
    with rig.mid_batch() as (_, child):
        child.kill()


def test_a_whole_worker_is_killed(rig):
    with rig.mid_batch():
        kill(rig.up.part("--queues=inspect"))


def test_redis_is_killed_and_a_batch_arrives_meanwhile(rig):
    with rig.mid_batch() as (batch, _), rig.down("unixsocket"):
        rig.open_gate()
        rig.ends_well(batch)
        unannounced = rig.submit()
    rig.ends_well(unannounced)
    assert lost_attempts(unannounced) == []


def test_postgres_is_killed_for_longer_than_a_lease(rig):
    with rig.mid_batch() as (batch, worker):
        with rig.down("/postgres "):
            time.sleep(LEASE_SECONDS)
            # Whether the sweep or the worker reconnects first is chance. This makes it the sweep.
            worker.send_signal(signal.SIGSTOP)
        wait_for(database_is_back)
        try:
            wait_for(batch.jobs.filter(state=Job.State.RUNNING, lease_until__gt=Now()).exists, 15)
        finally:
            worker.send_signal(signal.SIGCONT)
    assert lost_attempts(batch) == []


def test_the_web_server_is_killed_in_mid_upload_and_the_sender_repeats_it(rig):
    files = jpegs()
    with rig.mid_batch(), ThreadPoolExecutor() as sender:
        with transaction.atomic(), connection.cursor() as cursor:
            # Stops the upload after its files are stored, and before it is acknowledged.
            cursor.execute(f"LOCK {Inspection._meta.db_table} IN SHARE MODE")
            sending = sender.submit(rig.upload, "interrupted", files)
            blocked = "SELECT FROM pg_locks WHERE NOT granted"
            wait_for(lambda: sending.done() or cursor.execute(blocked) or cursor.rowcount)
            assert not sending.done(), sending.result().text
            kill(rig.up.part("gunicorn"))
        with pytest.raises(requests.ConnectionError):
            sending.result()
    wait_for(rig.web_is_back)
    assert [rig.upload("interrupted", files).status_code for _ in range(2)] == [201, 201]
    rig.ends_well(Batch.objects.get(name="interrupted"))


def test_the_disk_fills(rig):
    if not rig.has_own_disk:
        pytest.skip("this account may not mount a small file system to fill")
    files = jpegs()
    with rig.mid_batch():
        with pytest.raises(OSError) as full, (rig.home / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))
        assert full.value.errno == errno.ENOSPC
        rig.open_gate()
        refused = rig.upload("no room", files)
        time.sleep(LEASE_SECONDS)
        (rig.home / "filler").unlink()
    assert refused.status_code == 507
    assert rig.upload("no room", files).status_code == 201
    rig.ends_well(Batch.objects.get(name="no room"))
    assert [*stocktake.missing(default_storage), *stocktake.damaged(default_storage, stocktake.needed_files())] == []


def test_a_capture_that_crashes_its_worker_fails_alone(rig):
    batch = rig.submit(poisoned=[40])
    # It kills four processes in all, and each new one has to load PyTorch. Recovery starts after the last.
    wait_for(batch.jobs.filter(state=Job.State.FAILED).exists, 240)
    rig.ends_well(batch, failed=[40])
    assert backlog.failed().get(batch=batch).inspections == [batch.captures.get(name="40.jpg").inspection_id]


def test_the_gpu_has_room_for_one_picture_at_a_time(rig):
    (rig.switches / "gpu-room").write_text("1")
    batch = rig.submit()
    rig.reporter("out-of-memory")
    rig.ends_well(batch)
    assert lost_attempts(batch) == []


def test_the_gpu_has_no_room_at_all_and_the_failures_are_tried_again(rig):
    (rig.switches / "gpu-room").write_text("0")
    batch = rig.submit()
    rig.ends_well(batch, failed=range(PICTURES))
    (rig.switches / "gpu-room").unlink()
    assert backlog.retry(batch.jobs.all(), depot.user()) == PICTURES
    wait_for(lambda: batch.captures.filter(status=Status.INSPECTED).count() == PICTURES)


@pytest.mark.usefixtures("second_worker")
class TestWithTwoWorkers:
    def test_every_message_is_delivered_twice(self, rig):
        with redis.Redis(unix_socket_path=str(rig.home / "redis" / "socket")) as broker, broker.monitor() as seen:
            # A starting worker's own wake-up, while it waits, would stand in for one of the batch's.
            wait_for(lambda: broker.llen("inspect") == 0)
            batch = rig.submit()
            for _job in batch.jobs.all():
                sent = next(command for command in seen.listen() if command["command"].startswith("LPUSH inspect "))
                broker.lpush("inspect", sent["command"].removeprefix("LPUSH inspect "))
            rig.ends_well(batch)
            wait_for(lambda: broker.llen("inspect") == 0)
        rig.ends_well(batch)

    def test_a_worker_freezes_past_its_lease_and_wakes(self, rig):
        with rig.mid_batch() as (batch, frozen):
            frozen.send_signal(signal.SIGSTOP)
            try:
                rig.ends_well(batch)
            finally:
                frozen.send_signal(signal.SIGCONT)
            rig.open_gate()
            wait_for(lambda: "no longer this worker's" in rig.logs())

    def test_a_worker_freezes_with_its_results_written_but_not_committed(self, rig):
        (rig.switches / "freeze-before-commit").touch()
        batch = rig.submit()
        frozen = rig.reporter("frozen")
        try:
            rig.ends_well(batch)
        finally:
            rig.forget_logs()
            frozen.send_signal(signal.SIGCONT)
        wait_for(lambda: "waits out an outage" in rig.logs())
        rig.ends_well(batch)
