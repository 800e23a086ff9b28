import json
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from tests import depot
from tests.faults.rig import write_model
from tests.launched import wheeltapper
from webapp.scenarios.versions import add_version
from webapp.triage.models import Decision
from webapp.triage.verdicts import judge

APPS = ["accounts", "captures", "defects", "fleet", "inspections", "scenarios", "trail", "triage"]


@pytest.fixture
def capture(depot_environment, tmp_path):
    camera = depot.camera()
    add_version(camera.scenario, write_model(tmp_path / "model"), depot.user())
    made = depot.inspected(depot.batch(cars=["0101"], name="夜班 1"), camera, depot.finding(), car=depot.car("0101"))
    judge(made.alarms.get(), depot.user(), Decision.CONFIRMED)
    return made


def succeeds(environment, *arguments):
    done = wheeltapper(environment, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_depot_survives_backup_and_restore_into_object_storage_and_back(
    capture, depot_environment, new_depot, s3_environment, tmp_path
):
    first, second, on_s3 = tmp_path / "first", tmp_path / "second", new_depot | s3_environment
    succeeds(depot_environment, "backup", first)
    succeeds(on_s3, "restore", first)

    rows = json.loads(succeeds(on_s3, "manage", "dumpdata", *APPS))
    assert rows == json.loads(succeeds(depot_environment, "manage", "dumpdata", *APPS))
    assert {"triage.verdict", "defects.defect", "inspections.finding"} <= {row["model"] for row in rows}
    assert list((tmp_path / "home" / "files").iterdir()) == []
    assert "never overwrites" in wheeltapper(on_s3, "restore", first).stderr

    succeeds(on_s3, "backup", second)
    with default_storage.open(name := capture.original.file_name) as original:
        assert (second / "files" / name).read_bytes() == original.read()


def test_damage_is_named_and_never_replaces_a_good_copy(capture, depot_environment, tmp_path):
    stored = Path(default_storage.path(name := capture.original.file_name))
    good, lost = stored.read_bytes(), depot.capture(capture.batch, None, name="lost.jpg").original.file_name
    default_storage.delete(lost)
    incomplete = wheeltapper(depot_environment, "backup", tmp_path / "backup")
    assert incomplete.returncode == 1 and f"missing: {lost} (夜班 1: lost.jpg)" in incomplete.stdout

    stored.write_bytes(good[:-1] + b"!")
    try:
        check = wheeltapper(depot_environment, "check")
        wheeltapper(depot_environment, "backup", tmp_path / "backup")
    finally:
        stored.write_bytes(good)

    assert check.returncode == 1 and f"missing: {lost}" in check.stdout and f"damaged: {name}" in check.stdout
    assert (tmp_path / "backup" / "files" / name).read_bytes() == good
    assert len(list(tmp_path.glob("backup/*.dump"))) == 2


def test_a_mistyped_home_is_not_backed_up_as_an_empty_depot(new_depot, tmp_path):
    assert "There is no depot in" in wheeltapper(new_depot, "backup", tmp_path / "backup").stderr
    assert not (tmp_path / "backup").exists()
