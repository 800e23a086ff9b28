"""Turns the words of a manifest's row or a file's name into a placement."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date

from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.fleet.models import End, Side
from webapp.fleet.numbers import car_number, number_key, train_number
from webapp.intake.placement import FRONT, REAR, Placement, cameras_by_id
from webapp.intake.tables import plain
from webapp.intake.times import parse_time
from webapp.lines.chainage import parse_place
from webapp.lines.models import Track

MOST_SHOTS = 9999


def _words[Meaning](meanings: Mapping[Meaning, str]) -> dict[str, Meaning]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


_ENDS: dict[str, str] = _words(
    {
        End.A: "a aend enda 1 i a端 1位 1位端 一位 一位端",
        End.B: "b bend endb 2 ii b端 2位 2位端 二位 二位端",
        FRONT: "front f leading 前 前端",
        REAR: "rear r back trailing 后 后端",
    }
)
_SIDES: dict[str, str] = _words({Side.LEFT: "left l 左 左侧", Side.RIGHT: "right r 右 右侧"})
_FACINGS = _words(
    {
        False: "forward forwards fwd f normal no n false 0 a afirst 正 正向 否",
        True: "reversed reverse rev r backward backwards yes y true 1 x b bfirst 反 反向 是",
    }
)
_NOTHING = {"", "na", "null", "none", "nan", "无"}  # "-" and "N/A" too, once they are plain


def find_track(text: str) -> Track:
    """By its id, as "North line/Up", or by the name of a line or track that has no namesake."""
    tracks = list(Track.objects.select_related("line").prefetch_related("line__breaks"))
    spellings: list[Callable[[Track], str]] = [str, lambda t: str(t.pk), lambda t: t.line.name, lambda t: t.name]
    for spelt in spellings:
        if len(found := [track for track in tracks if plain(spelt(track)) == plain(text)]) == 1:
            return found[0]
    raise InputError(_("“%s” is not one track. Write it as line/track, such as North line/Up.") % text[:100])


class Facts:
    """Reads the rows of one batch. Its `train` and `track` are the first that anything named."""

    def __init__(self, train: str, track: Track | None, date_order: str, day: date) -> None:
        self.train, self.track, self.date_order, self.day = train, track, date_order, day
        self.cameras = cameras_by_id()
        self.named = {plain(camera.name): camera.pk for camera in self.cameras.values()}
        self._tracks: dict[str, Track | InputError] = {}
        if track:
            prefetch_related_objects([track.line], "breaks")

    def placement(self, row: Mapping[str, str]) -> Placement:
        """A cell that cannot be read is left out, and named among the problems."""
        cells = {key: text for key, text in row.items() if plain(text) not in _NOTHING}
        problems: list[str] = []

        def read[Meaning](key: str, parse: Callable[[str], Meaning]) -> Meaning | None:
            try:
                return parse(cells[key]) if key in cells else None
            except InputError as error:
                problems.append(str(error))
                return None

        side = read("side", lambda text: _choice(text, _SIDES, "left, right")) or ""
        read("train", self._check_train)
        track = "/".join(cells[key] for key in ("line", "track") if key in cells)
        taken_at = read("time", lambda text: parse_time(text, self.date_order, self.day))
        seen = Placement(
            camera=read("camera" if "camera" in cells else "scenario", lambda text: self._camera(text, side)),
            car=read("car", car_number) or "",
            position=read("position", _count),
            reversed=read("facing", lambda text: _choice(text, _FACINGS, "forward, reversed")),
            end=read("end", lambda text: _choice(text, _ENDS, "A, B, front, rear")) or "",
            side=side,
            shot=read("shot", _count),
            start_m=read("place", lambda text: self._place(text, track, cells)),
            taken_at=taken_at.isoformat() if taken_at else "",
            problems=problems,
        )
        if seen.start_m is not None:
            seen.end_m = read("end place", lambda text: self._place(text, track, cells))
        return seen

    def _camera(self, text: str, side: str) -> int:
        if camera := self.named.get(plain(text)):
            return camera
        cameras = [camera for camera in self.cameras.values() if plain(camera.scenario.name) == plain(text)]
        if len(cameras) > 1:
            cameras = [camera for camera in cameras if camera.side == side]
        if len(cameras) != 1:
            raise InputError(_("No camera is called “%s”.") % text[:100])
        return cameras[0].pk

    def _check_train(self, text: str) -> None:
        self.train = self.train or train_number(text)
        if number_key(text) != number_key(self.train):
            raise InputError(
                _("It names train %(other)s, but the batch is of %(own)s.") % {"other": text[:40], "own": self.train}
            )

    def _place(self, text: str, track: str, cells: Mapping[str, str]) -> float:
        own = self.track
        agrees = own and all(
            plain(cells.get(key, name)) in (plain(name), plain(str(own)))
            for key, name in (("line", own.line.name), ("track", own.name))
        )
        if track and not agrees:
            if own:
                raise InputError(
                    _("It is on %(other)s, but the batch is on %(own)s.") % {"other": track[:100], "own": own}
                )
            self.track = self._found(track)
        if self.track is None:
            raise InputError(_("It has a place, but the batch has no track."))
        return parse_place(self.track.line, text)

    def _found(self, text: str) -> Track:
        if text not in self._tracks:
            try:
                self._tracks[text] = find_track(text)
            except InputError as error:
                self._tracks[text] = error
        if isinstance(found := self._tracks[text], InputError):
            raise InputError(str(found))
        return found


def _choice[Meaning](text: str, words: Mapping[str, Meaning], usual: str) -> Meaning:
    if (word := plain(text.removesuffix(".0"))) not in words:
        raise InputError(_("“%(text)s” is not one of: %(usual)s.") % {"text": text[:40], "usual": usual})
    return words[word]


def _count(text: str) -> int:
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) <= MOST_SHOTS and number.is_integer():
            return int(number)
    raise InputError(_("“%(text)s” is not a whole number up to %(most)d.") % {"text": text[:40], "most": MOST_SHOTS})
