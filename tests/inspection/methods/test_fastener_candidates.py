import numpy as np
import pytest

from inspection.frames import Frame
from inspection.methods.fastener.candidates import candidates
from inspection.networks.detection import decode


def locate(views):
    """Boxes what is white. It is sure, and exact, only of an object at least 0.4 of the view wide."""
    outputs = np.full((len(views), 28, 28, 6), -9.0, np.float32)
    for view, output in zip(views, outputs, strict=True):
        rows, columns = np.nonzero(view[..., 0] > 200)
        low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
        sure = high[0] - low[0] >= 0.4 * len(view)
        cell = (low + high) // 16
        reach = np.concatenate([8 * cell + 4 - low, high - 8 * cell - 4]) * (1 if sure else 1.2)
        output[cell[1], cell[0], :5] = [3 if sure else 0, *np.log(reach / 8)]
    return [outputs]


@pytest.mark.parametrize(("usual_share", "width"), [(0.55, 160), (0.1, 192)])
def test_only_a_doubtful_close_up_is_looked_at_again_at_the_taught_size(usual_share, width):
    pixels = np.zeros((640, 640, 3), np.uint8)
    pixels[100:260, 400:560] = 255
    [[((x0, y0, x1, y1), _)]] = candidates(locate, [Frame(pixels, (640, 640))], 224, usual_share)
    assert ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0) == pytest.approx((480, 180, width), abs=4)


def test_two_cells_whose_votes_meet_give_one_box():
    output = np.full((28, 28, 6), -9.0, np.float32)
    for column, left, logit in ((10, 40, 3), (15, 80, 2.9), (14, 62, 2.8)):
        x = 8 * column + 4
        output[10, column, :5] = [logit, *np.log(np.array([x - left, 30, left + 80 - x, 30]) / 8)]
    assert len(decode(output, 0.2, 10)) == 1
