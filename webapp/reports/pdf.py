"""Reports as PDF. The template is fixed and reads everything as JSON, so no text can become markup."""

import json
import shutil
import tempfile
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, cast

import typst
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from inspection.geometry import Box
from inspection.images import Unreadable
from webapp.pictures.rendering import render
from webapp.reports.document import Photo, Report, shown

PHOTO_SIDE = 560
FONTS = ["Noto Sans CJK SC", "DejaVu Sans"]


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=[Path(__file__).with_name("fonts")])


def pdf(report: Report) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photos = [_photo(photo, folder / f"{index}.jpg") for index, photo in enumerate(report.photos)]
        content = json.dumps(_content(report) | {"photos": photos, "fonts": FONTS}, ensure_ascii=False)
        (folder / "report.json").write_text(content, encoding="utf-8")
        template = shutil.copy(Path(__file__).with_name("report.typ"), folder)
        return cast(bytes, typst.compile(str(template), root=name, font_paths=_fonts()))


def _photo(photo: Photo, path: Path) -> dict[str, Any]:
    try:
        path.write_bytes(render(photo.capture, side=PHOTO_SIDE, time=photo.time, box=cast(Box, tuple(photo.box))))
    except Unreadable, FileNotFoundError:
        path = Path()
    return {"file": path.name, "title": str(photo.title), "state": asdict(shown(photo.state)), "place": photo.place}


def _content(report: Report) -> dict[str, Any]:
    made = {"time": shown(report.made_at), "zone": timezone.get_current_timezone_name()}
    return {
        "language": (get_language() or "en")[:2],
        "title": report.title,
        "subtitle": report.subtitle,
        "state": report.state and asdict(shown(report.state)),
        "notes": report.notes,
        "made": _("Made %(time)s (%(zone)s)") % made,
        "facts": [{"name": name, **asdict(value)} for name, value in report.printed_facts],
        "tables": [
            {
                "title": table.title,
                "columns": [{"title": column.title, "wide": column.wide} for column in table.printed_columns],
                "rows": [[{"text": cell.text, "tone": cell.tone} for cell in row] for row in table.printed_rows],
                "remark": table.cut_off if table.count else table.empty,
            }
            for table in report.printed_tables
        ],
        "photos_title": report.photos_title,
        "no_picture": _("The picture is no longer kept."),
    }
