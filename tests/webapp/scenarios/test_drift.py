import pytest

from tests import depot
from webapp.scenarios.drift import FEWEST, check_drift, drifting_cameras


@pytest.mark.parametrize(
    ("score", "reason", "drift"),
    [(0.3, None, []), (0.48, None, ["higher"]), (0.05, None, ["lower"]), (0.3, "blurred", ["quality"])],
)
def test_a_camera_drifts_when_it_leaves_the_calibrated_range(score, reason, drift):
    camera, batch = depot.camera(), depot.batch()
    depot.taught(camera, threshold=0.5, floor=0.1)  # calibrated on scores from 0.1 to 0.45
    for _ in range(FEWEST):
        depot.inspected(batch, camera, depot.finding(score), reason=reason)
    check_drift()
    assert [camera.drift for camera in drifting_cameras()] == drift


def test_scoring_below_a_single_held_out_picture_is_no_drift():
    camera, batch = depot.camera(), depot.batch()
    version = depot.taught(camera, threshold=0.5, floor=0.1)
    version.card_data["calibration"]["normal_scores"] = [0.2]
    version.save()
    for _ in range(FEWEST):
        depot.inspected(batch, camera, depot.finding(0.05))
    check_drift()
    assert not drifting_cameras().exists()
