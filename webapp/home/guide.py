"""The steps from an empty depot to its first judged alarm."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.accounts.models import Role, User
from webapp.captures.models import Batch, Capture
from webapp.jobs.models import Job
from webapp.scenarios.models import Scenario
from webapp.signoff.models import SignOff
from webapp.teaching.models import LabelledSet, Run
from webapp.triage.models import Alarm, Verdict


@dataclass(frozen=True)
class Step:
    title: str
    advice: str
    action: str
    url: str
    done: bool
    allowed: bool
    choices: Sequence[tuple[str, str]] = ()  # names and addresses, for a step that has no one address


def _lesson() -> str:
    """The teaching page of a scenario that has been given pictures."""
    normal = Capture.objects.filter(batch__kind=Batch.Kind.TEACHING, camera__isnull=False).order_by("-pk")
    if newest := normal.values_list("camera__scenario", "batch").first():
        return reverse("teaching:teach", args=[newest[0]], query={"batch": newest[1]})
    labelled = LabelledSet.objects.filter(in_use=True).order_by("-pk").first()
    return reverse("teaching:teach", args=[labelled.scenario_id]) if labelled else ""


def first_steps(user: User) -> list[Step]:
    """None once the depot has judged an alarm or signed off a batch."""
    if SignOff.objects.exists() or Verdict.objects.filter(alarm__isnull=False).exists():
        return []
    taught = Scenario.objects.filter(active_model__isnull=False).exists()
    lesson, teaching = _lesson(), Run.objects.filter(job__state__in=Job.UNFINISHED).first()
    alarmed = Alarm.objects.exists()
    return [
        Step(
            _("Give it pictures"),
            _(
                "Bogies and car exteriors need only normal pictures. "
                "Fasteners, trough covers and pantographs need labelled ones."
            ),
            _("Choose what to inspect"),
            "",
            done=taught or bool(lesson),
            allowed=user.has_role(Role.SUPERVISOR),
            choices=[
                (str(each), reverse("teaching:teach", args=[each.pk])) for each in Scenario.objects.order_by("pk")
            ],
        ),
        Step(
            _("Teach"),
            _("Wheeltapper learns what normal looks like for that camera. No GPU is needed."),
            _("Follow the teaching") if teaching else _("Teach from these pictures"),
            teaching.get_absolute_url() if teaching else lesson,
            done=taught,
            allowed=user.has_role(Role.SUPERVISOR),
        ),
        Step(
            _("Upload a batch"),
            _("One train pass or track run: a folder, a zip or loose files. Inspection starts as they arrive."),
            _("Upload a batch"),
            reverse("intake:upload"),
            done=Batch.objects.exclude(kind=Batch.Kind.TEACHING).exists(),
            allowed=user.has_role(Role.INSPECTOR),
        ),
        Step(
            _("Triage"),
            _("Confirm or dismiss each alarm with one key, then sign the batch off."),
            _("Open the alarms") if alarmed else _("Open the batches"),
            reverse("triage:queue" if alarmed else "captures:batches"),
            done=False,
            allowed=user.has_role(Role.INSPECTOR),
        ),
    ]
