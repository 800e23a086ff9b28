from django.db import models
from django.utils.translation import gettext_lazy as _


class Reason(models.TextChoices):
    """Why a capture is not inspected: every `inspection.findings.Reason`, then the depot's own."""

    EMPTY = "empty", _("The file is empty")
    UNREADABLE = "unreadable", _("Not a readable picture or video")
    TRUNCATED = "truncated", _("The file is cut short")
    TOO_LARGE = "too_large", _("Over the size limit")
    FEATURELESS = "featureless", _("Nothing to see in the picture")
    TOO_DARK = "too_dark", _("Too dark")
    BLOWN_OUT = "blown_out", _("Blown out")
    BLURRED = "blurred", _("Blurred")
    WRONG_CAMERA = "wrong_camera", _("Unlike this camera's taught pictures")
    NO_REFERENCE = "no_reference", _("No clean earlier pass to compare with")
    PART_NOT_FOUND = "part_not_found", _("The expected part was not found")

    NO_MODEL = "no_model", _("Waiting for a model")
    UNMATCHED = "unmatched", _("Not matched to a camera")
    STUCK_CAMERA = "stuck_camera", _("The same picture as another place: stuck camera")
    FAILED = "failed", _("Inspection failed repeatedly")
    FOR_TEACHING = "for_teaching", _("Uploaded for teaching only")
