"""Batches whose truth a test knows, reviewed and audited the way people would."""

from django.db import transaction

from inspection.findings import Prediction
from tests import depot
from webapp.captures.models import Capture
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import schedule
from webapp.jobs.models import Job
from webapp.rates import audits
from webapp.rates.counting import catch_up
from webapp.rates.drawing import plan_audits
from webapp.rates.periods import Period
from webapp.rates.summaries import Scope
from webapp.scenarios.models import Scenario
from webapp.triage.verdicts import judge


@transaction.atomic
def inspected_together(batch, camera, seen):
    """Much quicker than one at a time. `seen` has each capture's findings and fields."""
    if Scenario.objects.get(pk=camera.scenario_id).active_model is None:
        depot.taught(camera)
    original = depot.original()
    made = [depot.capture(batch, camera, **{"original": original, **fields}).pk for _, fields in seen]
    schedule(Capture.objects.filter(pk__in=made))
    predictions = (Prediction(list(findings), size=depot.SIZE) for findings, _ in seen)
    for job in Job.objects.filter(batch=batch, state="waiting").order_by("pk"):
        store_results(job, {inspection: [next(predictions)] for inspection in job.inspections}, {})
    Job.objects.filter(batch=batch).update(state="done")
    return list(Capture.objects.filter(pk__in=made).order_by("pk"))


def inspected(camera, *scores, **batch_fields):
    """One batch with a capture for each score."""
    return inspected_together(depot.batch(**batch_fields), camera, [([depot.finding(score)], {}) for score in scores])


def confirm(*captures, **fields):
    for capture in captures:
        judge(capture.alarms.get(), depot.user("inspector"), "confirmed", **fields)


def dismiss(*captures):
    for capture in captures:
        judge(capture.alarms.get(), depot.user("inspector"), "dismissed", reason="water")


def audit_everything(camera):
    plan_audits(camera.scenario, 1000, depot.user())


def answer_audits(faulty=()):
    catch_up()
    for audit in audits.waiting():
        faults = [audits.Fault("foreign object", depot.BOX)] if audit.capture in faulty else []
        audits.answer(audit, depot.user("inspector"), faults)


def summary(camera, label=""):
    catch_up()
    return Scope(camera.scenario, Period.recent(30), label=label).summary()
