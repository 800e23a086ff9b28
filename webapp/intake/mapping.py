"""Works out where every file of a batch belongs. It writes nothing, so the preview and the upload agree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.captures.models import Batch
from webapp.fleet.numbers import number_key
from webapp.intake import sequences
from webapp.intake.facts import Facts
from webapp.intake.manifests import Listed, read_manifest, rows_for
from webapp.intake.models import Plan
from webapp.intake.names import is_video, natural, stem_of, without_suffix
from webapp.intake.odometers import read_odometer
from webapp.intake.patterns import compile_pattern
from webapp.intake.placement import Placement
from webapp.intake.tables import NoHeader, plain
from webapp.intake.times import date_order
from webapp.lines.models import Track


@dataclass
class Layout:
    files: dict[str, Placement] = field(default_factory=dict)  # in natural order
    rows: dict[Listed, Placement] = field(default_factory=dict)  # those that match no file
    sheets: dict[str, str] = field(default_factory=dict)  # each one's problem, or ""
    cars: list[Placement] = field(default_factory=list)  # one for each car that was named, in passing order
    train: str = ""
    track: Track | None = None


def map_files(plan: Plan, names: Collection[str], sheets: Mapping[str, bytes], *, whole: bool) -> Layout:
    """Only if the names are the `whole` batch does their order give cars and places."""
    batch = plan.batch
    layout = Layout(sheets=dict.fromkeys(sheets, ""))
    rows, others = _read_sheets(sheets, plan.encoding, layout)
    names = sorted(names, key=natural)
    matched = _match(rows, names, plan.pairs)
    facts = Facts(batch.train.number if batch.train else "", batch.track, "", timezone.localdate(batch.taken_at))
    read = compile_pattern(plan.pattern, [c.name for c in facts.cameras.values()]) if plan.pattern else None
    from_names = {name: read(name) for name in names} if read else {}
    said = [*(row.cells for row in rows), *filter(None, from_names.values())]
    facts.date_order = plan.date_order or date_order({cells.get("time", "") for cells in said})

    def placed(name: str, cells: dict[str, str], problem: str = "") -> Placement:
        seen = facts.placement(cells)
        if not cells.keys() & {"camera", "scenario"}:
            seen.camera = plan.camera_id or _camera_in(name, facts.named)
        seen.problems += [problem] if problem else []
        return seen

    claims = Counter(row for own in matched.values() for row in own)
    for name in names:
        own, cells = matched.get(name, []), from_names.get(name) or {}
        problem = _doubt(own, claims) if own else ""
        if not own and not cells and (rows or read):
            problem = _("It is not in the manifest.") if rows else _("Its name does not fit the pattern.")
        layout.files[name] = placed(name, cells | (own[-1].cells if own and not problem else {}), problem)
    for row in {row.path.casefold(): row for row in rows if row not in claims}.values():
        layout.rows[row] = placed(row.path, row.cells)

    layout.train, layout.track = facts.train, facts.track
    everything = [*layout.files.items(), *((row.path, seen) for row, seen in layout.rows.items())]
    # A row whose file is missing keeps its turn among the files that the other rows name.
    paths = {name: own[-1].path for name, own in matched.items()}
    everything.sort(key=lambda pair: natural(paths.get(pair[0], pair[0])))
    in_rows = [layout.files[name] for name in sorted(matched, key=lambda name: matched[name][-1].number)]
    layout.cars = _settle_cars(plan, [*in_rows, *(seen for _name, seen in everything)])
    _follow_odometers(others, plan, layout, whole)
    by_camera = defaultdict(list)
    for name, seen in everything:
        by_camera[seen.camera].append((name, seen))
    for camera, files in by_camera.items():
        if all(seen.taken_at for _name, seen in files):
            files.sort(key=lambda file: datetime.fromisoformat(file[1].taken_at))
        _sequence(files, plan, facts, camera, whole)
    return layout


def _read_sheets(sheets: Mapping[str, bytes], encoding: str, layout: Layout) -> tuple[list[Listed], dict[str, bytes]]:
    rows, others = [], {}
    for name, content in sheets.items():
        try:
            rows += read_manifest(content, name, encoding)
        except InputError as error:
            layout.sheets[name] = str(error)
            if isinstance(error, NoHeader):
                others[name] = content
    return rows, others


def _match(rows: list[Listed], names: list[str], pairs: Mapping[str, str]) -> dict[str, list[Listed]]:
    chosen = {path: name for name, path in pairs.items() if name in names}
    matched = rows_for([row for row in rows if row.path not in chosen], names)
    return {**matched, **{chosen[row.path]: [row] for row in rows if row.path in chosen}}


def _doubt(own: list[Listed], claims: Counter[Listed]) -> str:
    """A later manifest overrules an earlier one, but one manifest must not contradict itself."""
    row = own[-1]
    told = {"row": row.number, "sheet": row.sheet}
    if claims[row] > 1:
        return _("Row %(row)d of %(sheet)s fits several files. Give their folders too.") % told
    if other := next((other for other in own if other.sheet == row.sheet and other.cells != row.cells), None):
        return _("Rows %(other)d and %(row)d of %(sheet)s both name it, and disagree.") % (
            told | {"other": other.number}
        )
    return ""


def _camera_in(name: str, cameras: Mapping[str, int]) -> int | None:
    """The camera that a folder is named for, or that the file's name starts with."""
    *folders, file = without_suffix(name).split("/")
    for folder in reversed(folders):
        if camera := cameras.get(plain(folder)):
            return camera
    starts = (file[:cut] for cut in range(min(len(file), 80), 0, -1) if not file[cut : cut + 1].isalnum())
    return next((cameras[key] for key in map(plain, starts) if key in cameras), None)


def _settle_cars(plan: Plan, placements: list[Placement]) -> list[Placement]:
    """Gives each placement its car's number and facing, wherever they were stated."""
    cars = {number_key(number): Placement(car=number, reversed=turned or None) for number, turned in plan.cars}
    for seen in placements:
        if not seen.car and seen.position and not seen.problems:
            if seen.position <= len(plan.cars):
                seen.car = plan.cars[seen.position - 1][0]
            else:
                seen.problems.append(_("The consist has no car at position %d.") % seen.position)
        if seen.car:
            car = cars.setdefault(number_key(seen.car), Placement(car=seen.car))
            car.position = car.position or seen.position
            car.taken_at = car.taken_at or seen.taken_at
            if car.reversed is None:
                car.reversed = seen.reversed
            elif (
                seen.reversed not in (None, car.reversed)
                and (both := _("Car %s is listed facing both ways.") % car.car) not in seen.problems
            ):
                seen.problems.append(both)
    for seen in placements:
        if seen.car:
            seen.reversed = cars[number_key(seen.car)].reversed
    found = list(cars.values())
    if all(car.position for car in found):
        found.sort(key=lambda car: car.position or 0)
    elif not plan.cars and all(car.taken_at for car in found):
        found.sort(key=lambda car: datetime.fromisoformat(car.taken_at))
    return found


def _follow_odometers(sheets: Mapping[str, bytes], plan: Plan, layout: Layout, whole: bool) -> None:
    """An odometer file belongs to the videos that it is named after, or else to the only video of each camera."""
    videos = {name: seen for name, seen in layout.files.items() if is_video(name)}
    line = layout.track.line if layout.track else None
    down = (plan.spacing or 0) < 0 or (plan.start_m or 0) > (plan.end_m if plan.end_m is not None else 1e12)
    for sheet, content in sheets.items():
        try:
            readings = read_odometer(content, sheet, plan.encoding, line, plan.start_m, down=down)
        except NoHeader:
            continue
        except InputError as error:
            layout.sheets[sheet] = str(error)
            continue
        stem = plain(stem_of(sheet)).removesuffix("odometer")
        own = [seen for name, seen in videos.items() if plain(stem_of(name)) == stem]
        beside = [seen for name, seen in videos.items() if seen in own and _same_folder(name, sheet)]
        if not own and len(sheets) == 1 and len({seen.camera for seen in videos.values()}) == len(videos):
            own = list(videos.values())
        layout.sheets[sheet] = "" if own or not whole else _("%s fits no video. Name it after its video.") % sheet
        for seen in beside or own:
            seen.odometer, seen.start_m, seen.end_m = readings, readings[0][1], readings[-1][1]


def _same_folder(one: str, other: str) -> bool:
    return one.rpartition("/")[0] == other.rpartition("/")[0]


def _sequence(files: list[tuple[str, Placement]], plan: Plan, facts: Facts, camera_id: int | None, whole: bool) -> None:
    camera = facts.cameras.get(camera_id)
    per_car = camera.pictures_per_car if camera else 1
    cars = [number for number, _turned in plan.cars]
    on_car = not (camera and camera.scenario.on_track)
    # Order alone places files only where nothing else has had a say about any of them.
    unsaid = not any(seen.car or seen.problems for _name, seen in files)
    if on_car and len(cars) == 1:
        for _name, seen in files:
            if not seen.car and not seen.problems:
                seen.car, seen.reversed = plan.cars[0]
    sequences.number_shots(files, per_car)
    if on_car and len(cars) > 1 and camera and whole and unsaid:
        sequences.deal_cars(files, cars, per_car)
    if whole and camera and not any(seen.start_m is not None or seen.problems for _name, seen in files):
        sequences.space_out(files, plan)
    sequences.set_steps(files, plan.spacing)
    for name, seen in files:
        if is_video(name) and seen.end_m is None:
            seen.start_m = None
        if seen.problems:
            continue
        if not camera:
            seen.problems.append(_("Nothing says which camera took it."))
        elif whole and plan.batch.kind == Batch.Kind.RUN and seen.start_m is None:
            video = _("A video needs an odometer file, or a start and an end place.")
            seen.problems.append(
                video if is_video(name) else _("It has no place. Give a start and spacing, or a manifest.")
            )
        elif whole and on_car and cars and not seen.car:
            seen.problems.append(_("Nothing says which car it shows."))
