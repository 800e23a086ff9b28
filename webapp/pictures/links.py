from collections.abc import Sequence
from urllib.parse import urlencode

from django.urls import reverse


def picture_url(
    capture: int, side: int | None = 480, box: Sequence[float] | None = None, time: float | None = None
) -> str:
    """With a box, the picture is a close-up with the box drawn. In templates: `{% picture_url id box=... %}`."""
    query = {"side": side, "box": box and ",".join(f"{edge:.0f}" for edge in box), "time": time}
    return f"{reverse('pictures:picture', args=[capture])}?{urlencode({k: v for k, v in query.items() if v})}"


def clip_url(capture: int, start: float, end: float) -> str:
    return f"{reverse('pictures:clip', args=[capture])}?start={start:.3f}&end={end:.3f}"
