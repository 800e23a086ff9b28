"""The steps from an empty depot to its first judged alarm."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.accounts.models import Role, User
from webapp.captures.models import Batch, Capture
from webapp.scenarios.models import Scenario
from webapp.signoff.models import SignOff
from webapp.triage.models import Alarm, Verdict


@dataclass(frozen=True)
class Step:
    title: str
    advice: str
    action: str
    url: str
    done: bool
    allowed: bool


def first_steps(user: User) -> list[Step]:
    """None once the depot has judged an alarm or signed off a batch."""
    if SignOff.objects.exists() or Verdict.objects.filter(alarm__isnull=False).exists():
        return []
    taught = Scenario.objects.filter(active_model__isnull=False).exists()
    lesson = Capture.objects.filter(batch__kind=Batch.Kind.TEACHING, camera__isnull=False).order_by("-pk")
    scenario = lesson.values_list("camera__scenario", flat=True).first()
    alarmed = Alarm.objects.exists()
    return [
        Step(
            _("Upload normal pictures"),
            _("From one camera, with nothing wrong in them. A few will do to start; a few hundred are better."),
            _("Upload normal pictures"),
            f"{reverse('intake:upload')}?kind={Batch.Kind.TEACHING}",
            done=taught or scenario is not None,
            allowed=user.has_role(Role.INSPECTOR),
        ),
        Step(
            _("Teach"),
            _("Wheeltapper learns what normal looks like for that camera. No GPU is needed."),
            _("Teach from these pictures"),
            reverse("teaching:teach", args=[scenario]) if scenario else reverse("scenarios:scenarios"),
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
