import pytest

from tests import alarms, depot
from tests.alarms import confirmed, on_car, on_track
from webapp.triage.evidence import alarm_source, blind_source
from webapp.triage.verdicts import pass_clean


def titles(alarm):
    return [other["title"].split(" · ")[0] for other in alarm_source(alarm)["others"]]


def test_a_pass_that_merely_did_not_alarm_is_never_called_clean():
    assert titles(on_car(car="0102")) == []
    earlier = depot.inspected(depot.batch(), depot.camera(), car=depot.car())
    alarm = on_car()
    assert titles(alarm) == ["Earlier pass: no alarm, not reviewed"]
    pass_clean(earlier, depot.user(), "browsing")
    assert titles(alarm) == ["Earlier clean pass"]


def test_an_auditor_gets_the_earlier_pass_and_none_of_the_models_findings():
    depot.inspected(depot.batch(), depot.camera(), car=depot.car())
    source = blind_source(depot.inspected(depot.batch(), depot.camera(), depot.finding(0.4), car=depot.car()))
    assert (source["marks"], len(source["others"]), "heat" in source) == ([], 1, False)


def test_a_recalled_defect_is_shown_as_last_judged_and_turned_with_its_car():
    defect = confirmed(on_car())
    alarm = on_car(depot.finding(box=(440, 300, 560, 400)), reversed=True)
    assert titles(alarm) == [f"D{defect.pk} when last judged"]
    assert alarm_source(alarm)["others"][0]["at"] == (640, 480, 0, 0)


@pytest.mark.parametrize(("down", "at"), [(False, (0, 200, 640, 680)), (True, (640, 680, 0, 200))])
def test_an_earlier_run_is_laid_over_the_same_metres(down, at):
    earlier = depot.batch(track=depot.track())
    for start in (-1.4, 1, 3.4):
        pass_clean(on_track(earlier, "fasteners-slab", start, down=down), depot.user(), "browsing")
    alarm = on_track(depot.batch(track=depot.track()), "fasteners-slab", 0, ("broken", 1.5, 1.7)).alarms.get()
    assert alarm_source(alarm)["others"][0]["at"] == pytest.approx(at)


def test_a_long_arcs_clip_holds_its_peak(viewer):
    capture, jobs = alarms.waiting_video(depot.batch(), seconds=20)
    alarms.store_frames(jobs[0], {n: ("arcing", 0.9 if n == 450 else 0.6) for n in range(0, 480, 2)})
    assert alarm_source(capture.alarms.get())["clip"].endswith("start=12.000&end=20.160")
    assert len(viewer.get(capture.get_absolute_url(), {"time": 18}).context["source"]["marks"]) == 1


def test_a_merged_alarm_leads_to_the_one_that_took_it_in(viewer):
    batch = depot.batch(track=depot.track())
    for start, low, high in ((0, 1, 2.4), (4.8, 4.8, 5), (2.4, 2.4, 4.8)):
        on_track(batch, "trough", start, ("damaged", low, high))
    kept, merged = batch.alarms.order_by("pk")
    assert viewer.get(merged.get_absolute_url()).url == kept.get_absolute_url()
