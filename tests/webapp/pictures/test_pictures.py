import io

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from inspection.frames import Frame
from inspection.video import write_video
from tests import depot
from webapp.captures.originals import keep_originals
from webapp.scenarios.models import ModelVersion


def shown(response):
    return np.asarray(Image.open(io.BytesIO(response.content)))


def stored(path):
    return depot.capture(depot.batch(), depot.camera(), original=keep_originals([path])[0])


@pytest.mark.parametrize(("bits", "grey"), [(12, 128), (16, 8)])
def test_a_deep_picture_is_shown_at_the_depth_that_its_model_reads(viewer, tmp_path, bits, grey):
    version = depot.taught(depot.camera())
    ModelVersion.objects.update(card_data=version.card_data | {"quality": {"bits": bits}})
    cv2.imwrite(tmp_path / "dark.png", np.full((48, 64), 2048, np.uint16))
    waiting = stored(tmp_path / "dark.png")
    inspected = depot.inspected(depot.batch(), depot.camera(), original=waiting.original)
    assert [shown(viewer.get(f"/captures/{each.pk}/picture")).mean() for each in (waiting, inspected)] == [grey] * 2


def test_a_window_has_the_originals_own_pixels(viewer):
    pixels = np.zeros((200, 6000), np.uint8)
    pixels[:, 5000:5100:2] = 255
    capture = depot.capture(depot.batch(), depot.camera(), pixels)
    part = shown(viewer.get(f"/api/v1/captures/{capture.pk}/picture/?window=5000,0,5100,50&side=800"))
    assert part.shape == (50, 100, 3)
    assert part[:, ::2].mean() > 200 > 50 > part[:, 1::2].mean()


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("box=1,2,3", 400),
        ("box=nan,0,1,1", 400),
        ("time=nan", 400),
        ("side=99999", 400),
        ("box=900,900,-5,-5&side=100", 200),
        ("window=9000,9000,1,1", 200),
    ],
)
def test_odd_requests_get_a_picture_or_a_reason(viewer, query, status):
    capture = depot.capture(depot.batch(), depot.camera())
    assert viewer.get(f"/captures/{capture.pk}/picture?{query}").status_code == status


def test_an_unreadable_file_gets_a_placeholder_that_is_not_cached_and_can_still_be_downloaded(viewer, client, tmp_path):
    (tmp_path / "x.jpg").write_bytes(b"<script>not a picture</script>")
    capture = stored(tmp_path / "x.jpg")
    answer = viewer.get(f"/captures/{capture.pk}/picture")
    assert (answer.url, answer.get("Cache-Control")) == ("/static/unreadable.svg", None)
    assert viewer.get(f"/api/v1/captures/{capture.pk}/picture/").status_code == 400
    download = viewer.get(f"/captures/{capture.pk}/original")
    assert (download.getvalue()[:8], download["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert client.get(f"/api/v1/captures/{capture.pk}/original/").status_code == 401


def test_a_clip_holds_the_seconds_asked_for(viewer, tmp_path):
    frames = (Frame(np.full((48, 64, 3), 4 * n, np.uint8), (64, 48), n / 25) for n in range(50))
    write_video(frames, tmp_path / "run.mp4")
    url = f"/captures/{stored(tmp_path / 'run.mp4').pk}/clip"
    with av.open(io.BytesIO(viewer.get(url, {"start": 1, "end": 1.2}).content)) as clip:
        greys = [frame.to_ndarray(format="rgb24").mean() for frame in clip.decode(video=0)]
    assert greys == pytest.approx([100, 104, 108, 112, 116], abs=4)
    assert viewer.get(url, {"start": 0, "end": 600}).status_code == 400
