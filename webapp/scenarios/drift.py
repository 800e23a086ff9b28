"""Notices when a camera's pictures or scores have left what its model was calibrated on."""

from collections import Counter
from statistics import median

from django.db.models import QuerySet

from webapp.captures.models import Capture
from webapp.captures.reasons import Reason
from webapp.scenarios.models import Camera

WINDOW = 200  # the latest captures that are looked at
FEWEST = 30
FEWEST_CALIBRATED = 10  # the lowest of fewer scores says little about how low a normal one goes
UNFIT_SHARE = 0.2
_UNFIT = (Reason.TOO_DARK, Reason.BLOWN_OUT, Reason.BLURRED, Reason.WRONG_CAMERA, Reason.FEATURELESS)


def drifting_cameras() -> QuerySet[Camera]:
    """Each says how in `get_drift_display`."""
    return Camera.objects.exclude(drift="").select_related("scenario")


def check_drift() -> None:
    for camera in Camera.objects.select_related("scenario__active_model"):
        Camera.objects.filter(pk=camera.pk).update(drift=_drift(camera))


def _drift(camera: Camera) -> str:
    if (model := camera.scenario.active_model) is None:
        return ""
    latest = Capture.objects.filter(camera=camera).order_by("-pk")[:WINDOW]
    rows = latest.values_list("inspection__model", "inspection__finished_at", "reason", "score", "original__duration")
    seen = [(reason, score, video) for version, done, reason, score, video in rows if done and version == model.pk]
    if len(seen) < FEWEST:
        return ""
    unfit = Counter(reason for reason, _score, _video in seen if reason in _UNFIT)
    if unfit.total() >= UNFIT_SHARE * len(seen):
        return Camera.Drift.QUALITY
    # A video's score is the highest of thousands of frames, which says nothing against single pictures.
    scores = [score or 0.0 for reason, score, video in seen if not reason and not video]
    calibration = model.card.calibration
    if len(scores) < FEWEST or not (normal := sorted(calibration.normal_scores)):
        return ""
    typical = median(scores)
    if typical > max(normal[int(0.95 * len(normal))], calibration.floor):
        return Camera.Drift.HIGHER
    # Scores that are probabilities rest near zero, where lower means nothing.
    if len(normal) >= FEWEST_CALIBRATED and normal[0] > calibration.floor / 2 and typical < 0.7 * normal[0]:
        return Camera.Drift.LOWER
    return ""
