from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from inspection.findings import Reason
from tests import alarms, depot
from webapp.defects.models import Defect, Severity
from webapp.refusals import Refused
from webapp.signoff.coverage import coverage_of
from webapp.signoff.obstacles import obstacles
from webapp.signoff.signing import sign_off


def clean_pass(cars=("0101",), **fields):
    batch = depot.batch(cars=cars, **fields)
    depot.inspected(batch, depot.camera(), car=depot.car())
    return batch


def kinds(batch):
    return [each.kind for each in obstacles(coverage_of(batch))]


def with_alarm():
    return alarms.on_car().batch


def with_earlier_alarm():
    alarms.on_car()
    return clean_pass()


def with_stop_defect_not_seen_this_time():
    alarms.confirmed(alarms.on_car())
    return clean_pass()


def with_overdue_defect():
    batch = with_stop_defect_not_seen_this_time()
    Defect.objects.update(severity=Severity.REPAIR, due_at=timezone.now() - timedelta(hours=1))
    return batch


def with_blurred_capture():
    batch = clean_pass()
    depot.inspected(batch, depot.camera(), reason=Reason.BLURRED)
    return batch


def with_misread_number():
    batch = clean_pass()
    depot.inspected(batch, depot.camera(), problem="It fails the UIC check.")
    return batch


def with_waiting_capture():
    batch = clean_pass()
    depot.capture(batch, depot.camera())
    return batch


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (with_alarm, "alarms"),
        (with_earlier_alarm, "other_alarms"),
        (with_stop_defect_not_seen_this_time, "defects"),
        (with_overdue_defect, "defects"),
        (with_blurred_capture, "not_inspected"),
        (with_waiting_capture, "waiting"),
        (lambda: clean_pass(["0101", "0102"]), "missing_pictures"),
        (lambda: clean_pass(cameras=[depot.camera("pantograph")]), "silent_cameras"),
        (with_misread_number, "doubtful"),
        (depot.batch, "empty"),
    ],
)
def test_only_a_supervisors_recorded_reason_releases_over_an_obstacle(make, kind):
    batch = make()
    with pytest.raises(Refused, match="Only a supervisor"):
        sign_off(batch, depot.user("inspector"), "released", "Looks fine")
    with pytest.raises(Refused, match="Give your reason"):
        sign_off(batch, depot.user(), "released", "  ")
    signed = sign_off(batch, depot.user(), "released", "Checked on foot")
    assert (signed.reason, signed.outstanding, alarms.fresh(batch).state) == ("Checked on foot", {kind: 1}, "released")


def test_a_defect_with_time_left_does_not_stop_a_release():
    batch = with_stop_defect_not_seen_this_time()
    Defect.objects.update(severity=Severity.REPAIR, due_at=timezone.now() + timedelta(days=1))
    assert sign_off(batch, depot.user("inspector"), "released").outstanding == {}


def test_a_track_defect_stops_only_runs_over_its_place():
    def run(track, start, *faults):
        batch = depot.batch(track=track, start_m=start, end_m=start + 2.4)
        alarms.on_track(batch, "fasteners-slab", start, *faults)
        return batch

    up, down = depot.track(), depot.track(name="Down")
    alarms.confirmed(run(up, 100, ("missing", 101, 101.2)).alarms.get())
    Defect.objects.update(severity=Severity.STOP)
    assert [kinds(run(*where)) for where in [(up, 100), (up, 500), (down, 100)]] == [["defects"], [], []]


@pytest.mark.parametrize("decision", ["released", "held"])
def test_sign_off_waits_for_the_upload(decision):
    with pytest.raises(Refused, match="not complete"):
        sign_off(clean_pass(completed_at=None), depot.user(), decision, "In a hurry")


def test_an_inspector_holds_a_faulty_train_and_lifting_a_hold_takes_a_reason():
    inspector, alarm = depot.user("inspector"), alarms.on_car()
    sign_off(alarm.batch, inspector, "held")
    alarms.dismissed(alarm)
    with pytest.raises(Refused, match="why the hold is lifted"):
        sign_off(alarm.batch, inspector, "released")
    sign_off(alarm.batch, inspector, "released", "Only dirt")
    with pytest.raises(Refused, match="already"):
        sign_off(alarm.batch, inspector, "released")


def test_nobody_releases_over_an_alarm_that_they_were_not_shown(supervisor):
    batch = with_blurred_capture()
    url = reverse("api:batch-signoff", args=[batch.pk])
    release = {"outcome": "released", "reason": "Only blurred", "stamp": supervisor.get(url).json()["stamp"]}
    alarms.on_car(batch=batch)
    assert supervisor.post(url, release).status_code == 409
    assert supervisor.post(url, release | {"stamp": supervisor.get(url).json()["stamp"]}).status_code == 201


def test_an_alarm_after_release_reopens_the_batch_and_tells_the_signer(inspector, supervisor, viewer):
    batch = clean_pass()
    url = reverse("signoff:signoff", args=[batch.pk])
    assert viewer.post(url, {"decision": "released"}).status_code == 403
    assert "is released" in inspector.post(url, {"decision": "released"}, follow=True).text
    alarms.on_car(batch=batch)
    assert (alarms.fresh(batch).state, alarms.fresh(batch).urgent) == ("open", True)
    assert [each.decision for each in batch.signoffs.all()] == ["reopened", "released"]
    assert "which you released" in inspector.get("/").text
    assert "which you released" not in supervisor.get("/").text
    inspector.post(reverse("signoff:acknowledge", args=[batch.pk]))
    assert "which you released" not in inspector.get("/").text
