import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.urls import reverse
from django.utils import timezone

from inspection.findings import Reason
from tests import alarms, depot
from webapp.demo.filling import FILLED
from webapp.home.guide import first_steps
from webapp.home.shifts import shift_start
from webapp.jobs.models import Worker
from webapp.teaching.runs import start_teaching
from webapp.trail.models import record
from webapp.triage.models import Alarm


def overview(client):
    return client.get(reverse("api:home")).json()


def hours(count):
    return timezone.now() + timedelta(hours=count)


def test_the_guide_leads_from_nothing_to_a_judged_alarm(supervisor):
    def next_url():
        return next(step.url for step in first_steps(supervisor.user) if not step.done)

    def is_ticked(page):
        return f'name="batches" value="{normal.pk}" checked' in page.text

    trough = depot.camera("trough")
    bogies, covers = (reverse("teaching:teach", args=[each.scenario_id]) for each in (depot.camera(), trough))
    assert all(f'href="{url}"' in supervisor.get("/").text for url in (bogies, covers))
    trough.scenario.labelled_sets.create(name="covers.zip", sha256="0" * 64, added_by=supervisor.user)
    assert next_url() == covers
    depot.capture(normal := depot.batch(kind="teaching"), depot.camera())
    assert is_ticked(supervisor.get(next_url())) and not is_ticked(supervisor.get(bogies))
    assert is_ticked(supervisor.post(bogies, {"batches": normal.pk, "steps": "many"}))
    run = start_teaching(depot.camera().scenario, supervisor.user, [normal.pk])
    assert next_url() == run.get_absolute_url()
    depot.taught(depot.camera())
    assert next_url() == reverse("intake:upload")
    alarm = alarms.on_car()
    assert next_url() == reverse("triage:queue")
    alarms.confirmed(alarm)
    assert "your first alarm" not in supervisor.get("/").text


def test_the_demo_says_that_it_is_filling_until_it_is_ready(viewer, settings):
    depot.taught(depot.camera())
    assert "still filling" not in viewer.get("/").text
    settings.DEMO = True
    assert "1 of 8 scenarios taught" in viewer.get("/").text
    record(None, FILLED, viewer.user)
    assert "still filling" not in viewer.get("/").text


def test_batches_wait_most_urgent_first(viewer):
    later, overdue, urgent = depot.batch(due_at=hours(2)), depot.batch(due_at=hours(-1)), depot.batch(urgent=True)
    depot.batch(kind="teaching"), depot.batch(state="released")
    shown = [(each["id"], each["overdue"]) for each in overview(viewer)["batches"]]
    assert shown == [(urgent.pk, False), (overdue.pk, True), (later.pk, False)]


def test_home_shows_what_was_left_open_and_what_was_not_inspected(viewer):
    old = depot.batch(cars=["0101", "0102"], created_at=hours(-9), due_at=hours(-8))
    alarm = alarms.on_car(batch=old)
    Alarm.objects.update(raised_at=hours(-9))
    depot.inspected(depot.batch(), depot.camera(), depot.finding(), reason=Reason.BLURRED)
    answer = overview(viewer)
    assert answer["left_open"] == [{"batch": old.pk, "alarms": 1}]
    assert [each["id"] for each in answer["pressing_alarms"]] == [alarm.pk]
    assert answer["not_inspected"] == [{"reason": "blurred", "captures": 1}]
    assert [each["incomplete"] for each in answer["batches"]] == [True, False]


def test_quiet_cameras_and_workers_are_named(viewer):
    depot.camera(last_seen=hours(-30)), depot.camera("trough", last_seen=hours(-30))
    Worker.objects.create(name="gone", queues=["inspect"], seen_at=hours(-1))
    answer = overview(viewer)
    assert [each["name"] for each in answer["quiet_cameras"] + answer["quiet_workers"]] == ["bogie-bottom", "gone"]
    assert "No worker is inspecting" in viewer.get("/").text


def test_the_live_page_is_sent_again_only_when_it_has_changed(viewer):
    poll = re.search(r'hx-get="([^"]+)"', viewer.get("/").text)[1]
    assert viewer.get(poll).status_code == 204
    batch = depot.batch()
    assert batch.name in viewer.get(poll).text


def test_the_night_shift_began_the_day_before():
    zone = ZoneInfo("Asia/Shanghai")
    with timezone.override(zone):
        assert shift_start(datetime(2026, 3, 2, 3, tzinfo=zone)) == datetime(2026, 3, 1, 22, tzinfo=zone)
