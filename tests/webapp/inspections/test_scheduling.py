from tests import alarms, depot
from webapp.inspections.scheduling import inspect_again


def models_of(batch):
    return list(batch.captures.order_by("pk").values_list("inspection__model", flat=True))


def test_a_fault_that_spans_a_promotion_is_one_alarm():
    run, next_run = depot.batch(track=depot.track()), depot.batch(track=depot.track())
    old = depot.taught(depot.camera("trough"))
    alarms.on_track(run, "trough", 0, ("damaged", 1.4, 2.4))
    new = depot.taught(depot.camera("trough"))
    alarms.on_track(run, "trough", 2.4, ("damaged", 2.4, 3.0))
    alarms.on_track(next_run, "trough", 0)

    assert (alarms.states(run), models_of(run), models_of(next_run)) == (["open"], [old.pk] * 2, [new.pk])
    inspect_again(run.captures.all())
    assert models_of(run) == [new.pk] * 2


def test_a_train_takes_a_promoted_model_at_once():
    batch, versions = depot.batch(), []
    for _ in range(2):
        versions.append(depot.taught(depot.camera()).pk)
        depot.inspected(batch, depot.camera())
    assert models_of(batch) == versions
