import pytest

from tests import depot
from tests.alarms import confirmed, dismissed, fresh, on_car, on_track
from webapp.defects.models import Defect, Severity
from webapp.defects.repairs import advance, later_pictures
from webapp.refusals import Refused
from webapp.triage.verdicts import undo


def later_pass(car="0101", **fields):
    return depot.inspected(depot.batch(), depot.camera(), car=depot.car(car), **fields)


def test_a_repair_goes_from_order_to_verified_on_the_page(inspector):
    defect = confirmed(on_car())
    url = defect.get_absolute_url()
    inspector.post(url, {"state": "ordered", "note": "Order <17>"})
    assert "Order &lt;17&gt;" in inspector.get(f"{url}sheet/").text
    inspector.post(url, {"state": "repaired"})
    proof = later_pass()
    assert fresh(defect) in Defect.objects.open()
    assert "Verify on this picture" in inspector.get(url, {"picture": proof.pk}).text
    inspector.post(f"{url}?picture={proof.pk}", {"state": "verified"})
    assert [step.state for step in defect.steps.all()] == ["confirmed", "ordered", "repaired", "verified"]
    assert (defect.steps.last().capture, Defect.objects.open().count()) == (proof, 0)


def test_only_a_usable_later_picture_of_the_place_verifies():
    defect = confirmed(on_car())
    before_the_work = later_pass()
    advance(defect, depot.user(), "repaired")
    for capture in (None, defect.capture, before_the_work, later_pass("0102"), later_pass(reason="too_dark")):
        with pytest.raises(Refused, match="usable picture"):
            advance(defect, depot.user(), "verified", capture=capture)
    alarm = on_car()
    with pytest.raises(Refused, match=f"A{alarm.pk}"):
        advance(defect, depot.user(), "verified", capture=alarm.capture)
    dismissed(alarm)
    assert advance(defect, depot.user(), "verified", capture=alarm.capture).closed_at


def test_a_track_defect_is_verified_on_the_picture_that_covers_it_in_either_direction():
    def picture(start, *faults, track="Up", **options):
        return on_track(depot.batch(track=depot.track(name=track)), "fasteners-slab", start, *faults, **options)

    defect = confirmed(picture(0, ("broken", 1.5, 1.7)).alarms.get())
    up, down = picture(1), picture(-0.5, down=True)
    picture(2), picture(1, track="Down")
    assert list(later_pictures(defect)) == [down, up]


def test_steps_out_of_order_are_refused_and_work_keeps_its_confirmation(inspector, viewer):
    alarm = on_car()
    url = f"/api/v1/defects/{confirmed(alarm).pk}/advance/"
    assert viewer.post(url, {"state": "ordered"}).status_code == 403
    answers = [inspector.post(url, {"state": state}) for state in ("verified", "no_fault", "ordered", "ordered", "x")]
    assert [answer.status_code for answer in answers] == [409, 409, 200, 409, 400]
    with pytest.raises(Refused, match="No fault found"):
        undo(alarm.verdicts.get(), inspector.user)


def test_a_supervisor_alone_changes_one_defects_priority(inspector, supervisor):
    defect = confirmed(on_car(), at=depot.days_ago(2))
    assert [row["id"] for row in inspector.get("/api/v1/defects/?state=overdue").json()["results"]] == [defect.pk]
    url, change = f"/api/v1/defects/{defect.pk}/priority/", {"severity": Severity.MONITOR, "reason": "A sticker"}
    assert inspector.post(url, change).status_code == 403
    assert supervisor.post(url, change).json()["due_at"] is None
    assert on_car().state == "known"


@pytest.mark.parametrize(
    ("camera", "label", "alarm", "defect"),
    [
        ("bogie-bottom", "foreign object", Severity.REPAIR, Severity.STOP),
        ("car-roof", "a class nobody rated", Severity.REPAIR, Severity.STOP),
        ("car-roof", "missing", Severity.STOP, Severity.STOP),
        ("fasteners-slab", "a class nobody rated", Severity.STOP, Severity.STOP),
        ("fasteners-slab", "Foreign_Object", Severity.REPAIR, Severity.REPAIR),
    ],
)
def test_default_severities(camera, label, alarm, defect):
    raised = on_car(depot.finding(label=label), camera=camera)
    assert (raised.severity, confirmed(raised).severity) == (alarm, defect)


def test_a_new_rule_ranks_waiting_alarms_and_raises_but_never_lowers_defects(supervisor, inspector):
    waiting, judged = (on_car(depot.finding(label="displaced"), camera="car-roof", car=car) for car in ("1", "2"))
    defect, url = confirmed(judged), f"/api/v1/scenarios/{waiting.scenario_id}/severities/"
    assert inspector.post(url, {"label": "displaced", "severity": 3}).status_code == 403
    assert supervisor.post(url, {"label": "nonsense", "severity": 3}).status_code == 400
    supervisor.post(url, {"label": "displaced", "severity": 3})
    assert (fresh(waiting).severity, fresh(defect).severity) == (3, 3)
    page = supervisor.get(f"/scenarios/{waiting.scenario_id}/severity/")
    form = {field.html_name: field.value() for form in page.context["forms"] for field in form}
    supervisor.post(page.wsgi_request.path, form | {f"{b'displaced'.hex()}-severity": 1})
    assert (fresh(waiting).severity, fresh(defect).severity) == (1, 3)
    assert waiting.scenario.severity_rules.count() == 1
