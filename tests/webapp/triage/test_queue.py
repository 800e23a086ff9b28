import html
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests import depot
from tests.alarms import confirmed, dismissed, fresh, on_car, on_track
from webapp.defects.models import Severity
from webapp.defects.ranking import set_rule
from webapp.refusals import Refused
from webapp.triage.models import Alarm, Verdict
from webapp.triage.queue import assign, deal
from webapp.triage.verdicts import judge


def in_minutes(minutes):
    return timezone.now() + timedelta(minutes=minutes)


def test_critical_comes_first_then_urgent_batches_then_deadlines():
    late, soon = (on_car(batch=depot.batch(due_at=in_minutes(minutes))) for minutes in (30, 5))
    urgent = on_car(batch=depot.batch(due_at=in_minutes(60), urgent=True))
    critical = on_car(depot.finding(label="missing"), camera="car-roof", batch=depot.batch(due_at=in_minutes(90)))
    assert deal(Alarm.objects.all(), depot.user()) == [critical.pk, urgent.pk, soon.pk, late.pk]


def test_an_alarm_raised_late_gets_its_own_ten_minutes():
    batch = depot.batch(due_at=in_minutes(-30))
    in_time, just_now, long_ago = (on_car(batch=batch) for _ in range(3))
    for alarm, minutes in ((in_time, -31), (long_ago, -11)):
        Alarm.objects.filter(pk=alarm.pk).update(raised_at=in_minutes(minutes))
    assert set(Alarm.objects.overdue()) == {a for a in Alarm.objects.all() if a.overdue} == {in_time, long_ago}
    assert just_now.due_at > in_minutes(9)


def test_a_hold_ends_when_it_is_let_go_or_not_renewed():
    alarm, everything = on_car(), Alarm.objects.all()
    first, second = depot.user("inspector"), depot.user()
    assert (deal(everything, first), deal(everything, second, keep=[alarm.pk])) == ([alarm.pk], [])
    deal(everything, first, count=0)
    assert deal(everything, second) == [alarm.pk]
    Alarm.objects.update(held_until=in_minutes(-1))
    assert deal(everything, first) == [alarm.pk]


def test_nobody_is_dealt_what_they_passed_on_or_what_is_a_colleagues():
    unsure, escalated, assigned = (on_car(car=number) for number in "123")
    first, second, supervisor = depot.user("inspector"), depot.user("inspector", "second inspector"), depot.user()
    judge(unsure, first, "unsure")
    judge(escalated, first, "escalated")
    assign(assigned, second, second)
    with pytest.raises(Refused):
        assign(assigned, first, first)
    dealt = [deal(Alarm.objects.all(), user) for user in (first, second, supervisor)]
    assert dealt == [[], [unsure.pk, assigned.pk], [escalated.pk]]
    assign(assigned, first, supervisor)
    assert fresh(assigned).assignee == first


@pytest.mark.django_db(transaction=True)
def test_inspectors_working_at_once_share_the_alarms_and_judge_each_once():
    on_car(*(depot.finding(box=(x, y, x + 10, y + 10)) for x in range(0, 600, 100) for y in range(0, 400, 100)))
    users = [depot.user("inspector", f"inspector {number}") for number in range(4)]

    def shift(user):
        judged = []
        while hand := deal(Alarm.objects.all(), user, count=2):
            judged += [judge(Alarm.objects.get(pk=pk), user, "confirmed").alarm_id for pk in hand]
        connections.close_all()
        return judged

    with ThreadPoolExecutor(len(users)) as pool:
        judged = [pk for each in pool.map(shift, users) for pk in each]
    assert len(judged) == len(set(judged)) == Verdict.objects.count() == 24


def test_filters_narrow_the_page_and_the_api_alike(viewer):
    bogie = on_car(batch=depot.batch(train="G1"))
    cover = on_track(depot.batch(track=depot.track()), "trough", 0, ("smashed", 1, 2)).alarms.get()
    assign(cover, depot.user(), depot.user())
    asked = {
        bogie: {
            "train": bogie.batch.train_id,
            "car": bogie.capture.car_id,
            "batch": bogie.batch_id,
            "assignee": "null",
        },
        cover: {"line": depot.track().line_id, "scenario": cover.scenario_id, "severity": 3, "label": "smashed"},
    }
    for alarm, filters in asked.items():
        for name, value in filters.items():
            assert viewer.get("/triage/", {name: value}).context["alarms"] == [alarm]
            assert [row["id"] for row in viewer.get("/api/v1/alarms/", {name: value}).json()["results"]] == [alarm.pk]


@pytest.mark.parametrize("query", [{"batch": "9" * 30}, {"scenario": "9" * 30}, {"state": "x"}, {"label": "a\0"}])
def test_a_filter_that_cannot_be_read_shows_its_error_and_no_alarms(viewer, query):
    on_car()
    page = viewer.get("/triage/", query)
    assert (page.context["alarms"], "errorlist" in page.text) == ([], True)
    assert viewer.get("/api/v1/alarms/", query).status_code == 400


@pytest.mark.parametrize("query", ["", "?severity=stops_once_confirmed"])
def test_the_open_queue_is_replaced_only_when_it_has_changed(viewer, query):
    on_car()
    polled = html.unescape(re.search(r'hx-get="(.*?)"', viewer.get(f"/triage/{query}").text)[1])
    assert viewer.get(polled).status_code == 204
    assert f"A{on_car(car='0102').pk}" in viewer.get(polled).text


def test_a_bogie_alarm_has_one_severity_wherever_it_is_shown(viewer):
    alarm = on_car()
    pages = ["/triage/", alarm.get_absolute_url(), alarm.capture.car.get_absolute_url(), "/reports/handover/"]
    for page in pages:
        text = viewer.get(page).text.rpartition("</select>" if page == "/triage/" else "<main")[2]
        assert "Stop, once confirmed" in text and "Repair by a date" not in text, page
    confirmed(alarm)
    assert "once confirmed" not in viewer.get(alarm.get_absolute_url()).text


def test_the_severity_filter_and_the_api_go_by_the_severity_that_pages_show(viewer):
    bogie = on_car()
    repair, stop = (on_car(depot.finding(label=label), camera="car-roof") for label in ("displaced", "missing"))

    def listed(severity):
        found = viewer.get("/api/v1/alarms/", {"severity": severity, "state": "all"}).json()["results"]
        return {each["id"]: each["stops_once_confirmed"] for each in found}

    assert listed("stops_once_confirmed") == {bogie.pk: True}
    assert (listed(2), listed(3)) == ({repair.pk: False}, {stop.pk: False})
    confirmed(bogie)
    assert listed("stops_once_confirmed") == {}
    assert (listed(2), listed(3)) == ({repair.pk: False}, {stop.pk: False, bogie.pk: False})


def test_a_dismissed_bogie_alarm_is_not_reported_as_a_repair(viewer):
    dismissed(alarm := on_car())
    text = viewer.get(f"/reports/batches/{alarm.batch_id}/").text
    assert "Stop, once confirmed" in text and "Repair by a date" not in text


def test_what_would_stop_a_train_comes_after_the_stops_and_before_older_repairs():
    repair = on_car(depot.finding(label="displaced"), camera="car-roof")
    bogie = on_car()
    stop = on_car(depot.finding(label="missing"), camera="car-roof")
    assert list(Alarm.objects.urgent_first()) == [stop, bogie, repair]
    set_rule(bogie.scenario, depot.user(), "foreign object", severity=Severity.REPAIR)
    assert list(Alarm.objects.urgent_first()) == [stop, repair, bogie]


def test_an_alarm_leads_to_the_model_that_raised_it(viewer):
    alarm = on_car()
    assert f'href="{alarm.threshold.model.get_absolute_url()}"' in viewer.get(f"/alarms/{alarm.pk}/card").json()["html"]


def test_lists_take_as_many_queries_for_many_rows_as_for_few(inspector):
    def add(number):
        confirmed(on_car(car=f"C{number}"))
        on_car(car=f"D{number}")
        run = depot.batch(track=depot.track(f"Line {number}"))
        confirmed(on_track(run, "trough", 0, ("damaged", 0.1, 0.5), ("damaged", 2, 2.3)).alarms.first())

    def queries():
        pages = [
            "/triage/",
            "/triage/gallery/",
            "/defects/",
            "/api/v1/alarms/",
            "/api/v1/defects/",
            "/api/v1/verdicts/",
        ]
        inspector.get("/triage/gallery/")
        with CaptureQueriesContext(connection) as made:
            assert {inspector.get(page).status_code for page in pages} == {200}
        return len(made)

    add(0)
    few = queries()
    for number in range(1, 4):
        add(number)
    assert queries() == few
