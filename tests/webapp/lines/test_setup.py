import pytest
from django.urls import reverse

from tests import depot
from webapp.lines import setup
from webapp.lines.chainage import label, stretch_label
from webapp.lines.models import Line
from webapp.refusals import Refused


def labels():
    line = Line.objects.get()
    return [stretch_label(line, each.start_m, each.end_m) for each in (line, *line.sections.all())]


def test_a_line_is_set_up_from_its_pages(supervisor):
    page = supervisor.post(reverse("lines:line_new"), {"name": "N", "posts": "km", "start": "K2+000", "end": "30 km"})
    line = Line.objects.get()
    section = reverse("lines:section_new", args=[line.pk])
    assert "is not on N" in supervisor.post(section, {"name": "Far", "kind": "station", "start": "K40+000"}).text
    supervisor.post(section, {"name": "Halt", "kind": "station", "start": "K12+300"})
    supervisor.post(reverse("lines:track_new", args=[line.pk]), {"name": "Down"})
    supervisor.post(reverse("lines:break_new", args=[line.pk]), {"back": "K10+000", "ahead": "K9+900"})
    assert labels() == ["K2+000 – K30+000", "K12+300"]
    assert all(text in supervisor.get(page.url).text for text in ("K10+000 = K9+900", "Down", "Halt"))


@pytest.mark.parametrize("ahead", ["K9+900", "K10+250"])
def test_what_lies_beyond_a_break_keeps_its_chainage(ahead):
    line = depot.track().line
    line.sections.create(name="Station", start_m=12_000, end_m=12_050)
    later = setup.add_break(line, "K15+000", "K15+100", depot.user())
    added = setup.add_break(Line.objects.get(), "K10+000", ahead, depot.user())
    later.refresh_from_db()
    assert labels() == ["K0+000 – K20+000", "K12+000 – K12+050"]
    assert label(Line.objects.get(), later.at_m - 1) == "K14+999"
    setup.remove(added, depot.user())
    assert (Line.objects.get().end_m, line.sections.get().start_m) == (19_900, 12_000)


def test_recorded_runs_never_move():
    track = depot.track()
    depot.batch(track=track, start_m=11_000, end_m=12_000)
    with pytest.raises(Refused, match="would move"):
        setup.add_break(track.line, "K10+000", "K9+900", depot.user())
    with pytest.raises(Refused, match="cut off"):
        setup.save_line(track.line, "K0+000", "K11+500", depot.user())
    with pytest.raises(Refused, match="has runs"):
        setup.remove(track.line, depot.user())


def test_the_api_takes_places_as_written(supervisor):
    def post(route, **fields):
        return supervisor.post(reverse(f"api:{route}-list"), fields, "application/json").json()

    line = post("line", name="West", posts="miles", start="0 mi", end="10 mi 40 ch")["id"]
    post("chainagebreak", line=line, back="2 mi", ahead="2 mi 10 ch")
    section = post("section", line=line, name="Viaduct", kind="bridge", start="3 mi", end="3 mi 5 ch")
    supervisor.patch(reverse("api:section-detail", args=[section["id"]]), {"end": "3 mi 8 ch"}, "application/json")
    supervisor.patch(reverse("api:line-detail", args=[line]), {"name": "Western"}, "application/json")
    assert labels() == ["0 mi 0 ch – 10 mi 40 ch", "3 mi 0 ch – 3 mi 8 ch"]
    place = supervisor.get(reverse("api:line-place", args=[line]), {"place": "3m 0c"}).json()
    assert place["metres"] == pytest.approx(230 * 20.1168)
