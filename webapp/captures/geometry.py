"""How a camera's pictures lie on a car and along the track."""

from webapp.captures.models import Original
from webapp.fleet.models import End, Side
from webapp.scenarios.models import Camera

# What an end or a side becomes when the car is turned round.
OPPOSITE: dict[str, str] = {"": "", End.A: End.B, End.B: End.A, Side.LEFT: Side.RIGHT, Side.RIGHT: Side.LEFT}


def end_of_shot(shot: int, pictures_per_car: int) -> str:
    """The first half of a car's pictures show its A end. The middle one and any extra ones show neither."""
    if shot >= pictures_per_car or 2 * shot + 1 == pictures_per_car:
        return ""
    return End.A if 2 * shot < pictures_per_car else End.B


def picture_length(camera: Camera | None, original: Original) -> float | None:
    """The metres of line in a picture, if its camera's scale is known."""
    if not camera or not camera.metres_per_pixel or original.is_video:
        return None
    pixels = original.width if camera.along == Camera.Axis.X else original.height
    return pixels * camera.metres_per_pixel if pixels else None
