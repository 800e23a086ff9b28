import pytest

from tests import depot
from tests.depot import BOX
from webapp.refusals import Refused
from webapp.teaching.labelling import coco_export, save_labels, shapes_to_edit
from webapp.teaching.material import examples
from webapp.teaching.runs import cancel, start_teaching
from webapp.triage.models import Verdict
from webapp.triage.verdicts import judge, report_miss
from workers.datasets import dataset_for
from workers.heartbeat import Heartbeat
from workers.sources import Fetcher


def taught_from(scenario):
    return {example.capture.pk: [region.label for region in example.regions] for example in examples(scenario)}


def test_only_pictures_that_a_person_judged_are_taught():
    camera, batch, by = depot.camera(), depot.batch(), depot.user()
    depot.inspected(batch, camera, depot.finding(0.2))  # unalarmed, which is not clean
    dismissed, confirmed, unsure, bulk, _open = (depot.inspected(batch, camera, depot.finding()) for _ in range(5))
    judge(dismissed.alarms.get(), by, "dismissed", reason="water")
    judge(confirmed.alarms.get(), by, "confirmed")
    judge(unsure.alarms.get(), by, "unsure")
    bulk.alarms.update(state="dismissed")
    Verdict.objects.create(capture=bulk, alarm=bulk.alarms.get(), decision="dismissed", source="bulk", by=by)
    assert taught_from(camera.scenario) == {dismissed.pk: [], confirmed.pk: ["foreign object"]}


def test_a_chosen_batch_leaves_out_alarms_and_bad_pictures_and_can_be_taken_back():
    camera, batch, other, by = depot.camera(), depot.batch(), depot.batch(), depot.user()
    good, also_good = depot.inspected(batch, camera), depot.inspected(other, camera)
    depot.inspected(batch, camera, depot.finding())
    depot.inspected(batch, camera, reason="too_dark")
    cancel(start_teaching(camera.scenario, by, [batch.pk]), by)
    assert taught_from(camera.scenario) == {good.pk: []}

    cancel(start_teaching(camera.scenario, by), by)
    assert taught_from(camera.scenario) == {good.pk: []}

    start_teaching(camera.scenario, by, [other.pk])
    assert taught_from(camera.scenario) == {also_good.pk: []}


def test_a_fault_found_later_leaves_the_normal_set():
    camera, batch, by = depot.camera(), depot.batch(), depot.user()
    capture = depot.inspected(batch, camera)
    start_teaching(camera.scenario, by, [batch.pk])
    report_miss(capture, by, "foreign object", BOX, "field")
    save_labels(capture, [], by)  # a drawing that leaves the fault out does not make the picture normal
    assert [example.clean for example in examples(camera.scenario)] == [False]


def test_a_car_is_held_out_whole_or_not_at_all():
    camera, by = depot.camera(), depot.user()
    for number in range(12):
        for _ in range(2):
            capture = depot.inspected(
                depot.batch(), camera, depot.finding(), car=depot.car(f"{number:04}", id=number + 1)
            )
            judge(capture.alarms.get(), by, "dismissed", reason="normal")
    sides = {(example.capture.car_id, example.held_out) for example in examples(camera.scenario)}
    assert len(sides) == 12
    assert 0 < sum(held_out for _, held_out in sides) < 6


def test_the_fasteners_beside_a_confirmed_fault_are_not_taught_as_background():
    camera, by = depot.camera("fasteners-slab"), depot.user()
    depot.taught(camera, labels={"normal": False, "broken": True})
    found = [depot.finding(0.9, "broken", BOX), depot.finding(0.1, "normal", (400, 100, 480, 160), fault=False)]
    capture = depot.inspected(depot.batch(track=depot.track()), camera, *found)
    judge(capture.alarms.get(), by, "confirmed")
    assert taught_from(camera.scenario) == {capture.pk: ["broken", "normal"]}


def test_drawn_labels_start_from_the_model_and_export_as_coco():
    camera, by = depot.camera(), depot.user()
    capture = depot.inspected(depot.batch(), camera, depot.finding(), depot.finding(0.2, box=(1, 1, 9, 9)))
    assert shapes_to_edit(capture) == ([{"label": "foreign object", "points": [[100, 100], [180, 160]]}], True)

    save_labels(capture, [{"label": "=bag", "points": [[10, 10], [700, 10], [10, 50]]}], by)
    coco = coco_export(camera.scenario)
    assert coco["categories"] == [{"id": 1, "name": "=bag"}]
    assert coco["annotations"][0]["bbox"] == [10, 10, 630, 40]


def test_teaching_needs_material_and_runs_once_at_a_time():
    camera, batch, by = depot.camera(), depot.batch(), depot.user()
    with pytest.raises(Refused, match="nothing to teach from"):
        start_teaching(camera.scenario, by)
    depot.capture(batch, camera)
    start_teaching(camera.scenario, by, [batch.pk])
    with pytest.raises(Refused, match="being taught already"):
        start_teaching(camera.scenario, by)


def test_a_picture_is_taught_with_its_cameras_ignored_zones(tmp_path):
    camera, batch = depot.camera(ignored=[[[0, 0], [90, 0], [90, 20]]]), depot.batch()
    depot.inspected(batch, camera)
    run = start_teaching(camera.scenario, depot.user(), [batch.pk])
    with Fetcher(Heartbeat(run.job)) as files:
        (sample,) = dataset_for(run, files, tmp_path).samples
    assert sample.ignored == (((0, 0), (90, 0), (90, 20)),)
