import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspection.findings import Threshold
from tests import alarms, depot, reviewed
from webapp.captures.models import Capture
from webapp.triage.models import Alarm, AlarmMember
from webapp.triage.verdicts import judge
from webapp.tuning.advice import for_alarm_load, for_miss_rate
from webapp.tuning.changes import change_threshold
from webapp.tuning.previews import Preview

LABELS = {"missing": True, "damaged": True}
# Few values, so that scores often equal a threshold exactly.
SCORES = st.sampled_from([0.1, 0.3, 0.5, 0.7, 0.9])
FINDINGS = st.lists(st.tuples(SCORES, st.sampled_from(list(LABELS))), max_size=3)
RULES = st.builds(Threshold, SCORES, st.dictionaries(st.sampled_from(list(LABELS)), SCORES))


def inspect(camera, pictures):
    """A picture's findings lie side by side, and reach into the next picture. In a video they are frames in a row."""
    batch = depot.batch(track=depot.track())
    if camera.name == "pantograph":
        frames = {
            4 * at + n: (label, score) for at, found in enumerate(pictures) for n, (score, label) in enumerate(found)
        }
        (job,) = alarms.waiting_video(batch, seconds=10)[1]
        alarms.store_frames(job, frames)
        batch.jobs.update(state="done")
        return batch
    seen = [
        (
            [depot.finding(score, label, (200 * n, 0, 200 * n + 60, 480)) for n, (score, label) in enumerate(found)],
            {"start_m": 2.0 * at, "end_m": 2.0 * at + 2.4},
        )
        for at, found in enumerate(pictures)
    ]
    reviewed.inspected_together(batch, camera, seen)
    return batch


def spots(members):
    return {(m.finding.inspection.capture.start_m, m.finding.box[0], m.finding.time) for m in members}


@pytest.mark.parametrize("name", ["bogie-bottom", "trough", "fasteners-slab", "pantograph"])
@settings(max_examples=5, suppress_health_check=list(HealthCheck))
@given(pictures=st.lists(FINDINGS, min_size=3, max_size=5), rule=RULES)
def test_the_preview_equals_inspecting_the_same_pictures_at_that_threshold(name, pictures, rule):
    with transaction.atomic():
        camera = depot.camera(name, metres_per_pixel=0.005)
        version = depot.taught(camera, threshold=0.45, labels=LABELS)
        first = inspect(camera, pictures)
        for alarm in first.alarms.all()[:3]:
            judge(alarm, depot.user(), "confirmed", revision=alarms.fresh(alarm).revision)
        preview = Preview(version, rule)
        said = preview.load.alarms, preview.alarmed_captures, {fault["defect"] for fault in preview.lost}

        change_threshold(version, rule, "To compare", depot.user())
        second = inspect(camera, pictures)
        members = AlarmMember.objects.filter(alarm__batch=second)
        captures = Capture.objects.filter(inspection__findings__membership__in=members).distinct()
        confirmed = Alarm.objects.filter(batch=first, state="confirmed")
        lost = {alarm.defect_id for alarm in confirmed if not spots(alarm.members.all()) & spots(members)}
        assert said[:2] == (second.alarms.distinct_events().count(), captures.count())
        # In a video, a weaker frame just beside a confirmed arc is on that arc too.
        assert said[2] <= lost if name == "pantograph" else said[2] == lost
        transaction.set_rollback(True)


@pytest.fixture
def version():
    """Four faults caught, one missed at 0.4, two false alarms, and everything audited."""
    camera = depot.camera()
    version = depot.taught(camera)
    reviewed.audit_everything(camera)
    first, second, third = (
        reviewed.inspected(camera, *scores) for scores in ((0.9, 0.8, 0.55), (0.9, 0.6, 0.4), (0.7, 0.2, 0.2))
    )
    reviewed.confirm(*first[:2], *second[:2])
    reviewed.dismiss(first[2], third[0])
    reviewed.answer_audits(faulty=[second[2]])
    return version


def test_the_preview_at_the_threshold_in_force_is_the_rates_page(version):
    assert Preview(version, version.rule).estimate == reviewed.summary(depot.camera()).estimate


def test_raising_shows_the_lost_faults_and_lowering_the_caught_misses(version, viewer):
    def tried(value):
        url = f"/api/v1/models/{version.pk}/threshold-preview/"
        return viewer.post(url, {"value": value}, content_type="application/json").json()

    higher, lower = tried(0.75), tried(0.3)
    assert (len(higher["lost"]), higher["estimate"]["miss_rate"]["value"], higher["load"]["each"]) == (1, 0.4, 1)
    assert (len(lower["gained"]), lower["lost"], lower["estimate"]["false_alarm_rate"]["value"]) == (1, [], 0.5)
    assert [sum(lower["histogram"][kind]) for kind in ("normal", "faulty", "unverified")] == [4, 5, 0]
    assert "cannot go below 0.1" in tried(0.05)["detail"]


def test_advice_meets_a_target_or_says_what_is_lacking(version):
    preview = Preview(version, version.rule)
    assert 0.37 < for_miss_rate(preview, 0.55).value <= 0.4
    thin = for_miss_rate(preview, 0.02)
    assert (thin.value, thin.more_faults) == (None, 178)
    load = for_alarm_load(preview, 1)
    assert 0.7 < load.value < 0.73 and "lost 1 confirmed fault" in load.text


def test_advice_asks_for_audits_when_none_is_answered():
    camera = depot.camera()
    version = depot.taught(camera)
    reviewed.confirm(*reviewed.inspected(camera, *[0.9] * 8, *[0.2] * 22)[:8])
    advice = for_miss_rate(Preview(version, version.rule), 0.5)
    assert advice.value is None and 8 <= advice.more_audits <= 22
