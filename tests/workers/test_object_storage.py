import signal

from django.core.files.storage import default_storage

from tests import depot
from tests.faults.rig import FAULTY, picture, sabotaged, write_model
from tests.launched import COMMAND, wait_for
from webapp.captures.models import Capture, Status
from webapp.inspections.scheduling import schedule
from webapp.operations import health
from webapp.pictures.links import picture_url
from webapp.scenarios.versions import add_version
from wheeltapper.processes import Process


def test_a_worker_with_no_shared_disk_inspects_from_a_bucket(
    depot_environment, s3_environment, settings, monkeypatch, tmp_path
):
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    bucket = {"bucket_name": s3_environment["WHEELTAPPER_S3_BUCKET"]}
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": bucket}
    }
    camera, batch = depot.camera(), depot.batch()
    add_version(camera.scenario, write_model(tmp_path / "model"), depot.user())
    faulty, lost = (depot.capture(batch, camera, picture(number)) for number in (FAULTY[0], 0))
    default_storage.delete(lost.original.file_name)
    schedule(Capture.objects.all())

    elsewhere = depot_environment | s3_environment | sabotaged(tmp_path) | {"WHEELTAPPER_HOME": str(tmp_path / "home")}
    with Process("worker", [*COMMAND, "service", "inspect"], tmp_path / "log", signal.SIGKILL, env=elsewhere):
        wait_for(lambda: not Capture.objects.filter(status=Status.WAITING).exists())

    assert dict(Capture.objects.values_list("pk", "reason")) == {faulty.pk: "", lost.pk: "failed"}
    assert faulty.alarms.count() == 1 and health.storage_has_room()
    assert depot.signed_in(depot.user()).get(picture_url(faulty.pk))["Content-Type"].startswith("image/jpeg")
