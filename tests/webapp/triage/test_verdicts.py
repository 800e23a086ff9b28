import pytest

from inspection.errors import InputError
from tests import depot
from tests.alarms import confirmed, dismissed, fresh, on_car, on_track
from tests.depot import BOX
from webapp.captures.models import Batch, Capture
from webapp.defects.models import Defect, Severity
from webapp.refusals import Refused
from webapp.triage.clean import passed_clean
from webapp.triage.models import Verdict
from webapp.triage.verdicts import cannot_tell, judge, pass_all_clean, pass_clean, report_miss, undo


def post(client, url, **data):
    return client.post(f"/api/v1/{url}/", data, content_type="application/json")


def colleague():
    return depot.user("inspector", "second inspector")


def test_undo_is_another_row_and_the_alarm_explains_all_of_it(inspector, viewer):
    alarm = on_car()
    first = post(inspector, f"alarms/{alarm.pk}/verdict", decision="confirmed", note="A bolt").json()
    assert fresh(alarm).severity == Severity.STOP
    assert post(inspector, f"verdicts/{first['id']}/undo").status_code == 201
    assert post(inspector, f"verdicts/{first['id']}/undo").status_code == 409
    assert (fresh(alarm).state, fresh(alarm).severity, Defect.objects.open().count()) == ("open", Severity.REPAIR, 0)
    post(inspector, f"alarms/{alarm.pk}/verdict", decision="dismissed", reason="water")
    told = viewer.get(f"/api/v1/alarms/{alarm.pk}/").json()
    assert [(v["decision"], v["by_name"]) for v in told["verdicts"]] == [
        (decision, "inspector") for decision in ("confirmed", "undone", "dismissed")
    ]
    assert (told["sha256"], told["model_name"], told["limit"]) == (
        alarm.capture.original.sha256,
        "Bogie bottom v1",
        0.5,
    )
    assert Verdict.objects.standing().get().reason == "water"


def test_nobody_overwrites_a_colleague():
    alarm = on_car()
    verdict = dismissed(alarm)
    for revision in (None, alarm.revision):
        with pytest.raises(Refused, match="inspector has already judged"):
            judge(alarm, depot.user(), "confirmed", revision=revision)
    with pytest.raises(Refused, match="Only inspector or a supervisor"):
        judge(alarm, colleague(), "confirmed", revision=fresh(alarm).revision)
    with pytest.raises(Refused, match="Only inspector or a supervisor"):
        undo(verdict, colleague())
    assert judge(alarm, depot.user(), "confirmed", revision=fresh(alarm).revision).replaces == verdict


def test_a_verdict_on_an_event_that_has_since_grown_is_refused():
    batch = depot.batch(track=depot.track())
    seen = on_track(batch, "trough", 0, ("damaged", 2.0, 2.4)).alarms.get()
    on_track(batch, "trough", 2.4, ("damaged", 2.4, 4.8, 0.6))
    with pytest.raises(Refused, match="changed since you opened it"):
        judge(seen, depot.user(), "dismissed", reason="dirt", revision=seen.revision)


def test_cannot_tell_goes_to_a_colleague_and_an_escalation_to_a_supervisor():
    alarm = on_car()
    judge(alarm, depot.user("inspector"), "unsure")
    judge(alarm, colleague(), "escalated")
    with pytest.raises(Refused, match="a supervisor decides"):
        dismissed(alarm)
    assert fresh(alarm).unsettled
    assert judge(alarm, depot.user(), "confirmed").defect


def test_changing_a_confirmation_to_a_dismissal_withdraws_its_defect():
    alarm = on_car()
    defect = confirmed(alarm)
    judge(alarm, depot.user(), "dismissed", reason="dirt", revision=fresh(alarm).revision)
    assert (fresh(defect).state, fresh(alarm).defect) == ("withdrawn", None)


def test_an_undo_after_release_reopens_the_batch():
    alarm = on_car()
    verdict = dismissed(alarm)
    Batch.objects.update(state=Batch.State.RELEASED)
    undo(verdict, verdict.by)
    assert fresh(alarm.batch).state == Batch.State.OPEN


@pytest.mark.parametrize(
    "data",
    [
        {"decision": "dismissed"},
        {"decision": "clean"},
        {"decision": "confirmed", "label": "nonsense"},
        {"decision": "confirmed", "note": "a\0b"},
    ],
)
def test_a_bad_verdict_is_named_and_changes_nothing(inspector, data):
    assert post(inspector, f"alarms/{on_car().pk}/verdict", **data).status_code == 400
    assert not Verdict.objects.exists()


def test_a_viewer_judges_nothing(viewer):
    alarm = on_car()
    routes = [f"alarms/{alarm.pk}/verdict", "alarms/next", "bulk-dismissals", f"captures/{alarm.capture_id}/miss"]
    assert {post(viewer, route).status_code for route in routes} == {403}
    assert viewer.get(alarm.get_absolute_url()).context["card"]["judgeable"] is False


def test_a_drawn_miss_becomes_a_defect_that_later_sightings_join(inspector):
    capture = depot.inspected(depot.batch(state=Batch.State.RELEASED), depot.camera(), car=depot.car())
    verdict = post(inspector, f"captures/{capture.pk}/miss", label="foreign object", box=BOX).json()
    assert (verdict["decision"], verdict["source"], fresh(capture.batch).state) == ("missed", "browsing", "open")
    assert on_car().defect_id == verdict["defect"]
    inspector.post(f"/verdicts/{verdict['id']}/undo")
    assert not Defect.objects.open().exists()


@pytest.mark.parametrize("box", [(700, 0, 800, 50), (50, 50, 10, 10), (0, 0, float("nan"), 10), BOX])
def test_a_miss_lies_inside_the_picture_and_off_any_alarm(box):
    with pytest.raises(InputError, match=r"inside the picture|already on this spot"):
        report_miss(on_car().capture, depot.user(), "foreign object", box, "browsing")


def test_only_what_a_person_passed_without_doubt_is_clean():
    alarmed, by = on_car(), depot.user()
    passed, unsure, unseen = (depot.inspected(alarmed.batch, depot.camera()) for _ in range(3))
    pass_clean(passed, by, "audit")
    cannot_tell(unsure, by, "audit")
    with pytest.raises(Refused):
        pass_clean(alarmed.capture, by, "browsing")
    assert list(passed_clean(Capture.objects.all())) == [passed]
    assert pass_all_clean(Capture.objects.all(), by, "teaching") == 1
    assert set(passed_clean(Capture.objects.all())) == {passed, unseen}
