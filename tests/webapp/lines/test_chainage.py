from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspection.errors import InputError
from webapp.lines.chainage import ROUNDING, label, parse_place
from webapp.lines.models import Line
from webapp.lines.notation import MILE

one_line = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@pytest.fixture
def line():
    """K10+000 is followed by K9+900 again, and K20+000 by K20+250."""
    line = Line.objects.create(name="North", end_m=200_000)
    line.breaks.create(at_m=10_000, chainage=9_900)
    line.breaks.create(at_m=20_100, chainage=20_250)
    return Line.objects.prefetch_related("breaks").get()


def test_places_are_read_as_people_write_them(line):
    read = partial(parse_place, line)
    posts = ["K3+456.7", "k3+456,7", "3+456.7", "DK3 + 456.7", "km 3+456.7", "Ｋ３＋４５６．７", "PK 3+456,7 m"]
    amounts = ["3.4567 km", "3,4567km", "km 3.4567", "3456.7 m", "3,456.7 m", "3.456,7 m", "3 456,7 m", "3456.7米"]
    assert {read(text) for text in posts + amounts} == {3456.7}
    assert read("3,456 km") == read("3.456 kilometres") == read("3456 metres") == 3456
    assert {read(text) for text in ["2 mi 40 ch", "2m 40c", "2 miles, 40 chains", "2M 880y", "2.5 mi"]} == {4023.36}


def test_places_go_through_the_breaks(line):
    assert parse_place(line, "K15+000") == 15_100
    assert parse_place(line, "K30+000") == 29_850
    assert [parse_place(line, f"K9+950 ({n})") for n in (1, 2)] == [9_950, 10_050]
    assert parse_place(line, "K20+000") == parse_place(line, "K20+250") == 20_100
    assert [label(line, m) for m in (999.96, 10_050, 123_306.7)] == ["K1+000", "K9+950 (2)", "K123+456.7"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("K9+950", r"K9\+950 \(1\) or K9\+950 \(2\)"),
        ("K20+100", r"skips from K20\+000 to K20\+250"),
        ("K300+000", "is not on North"),
        ("12.3", "no unit"),
        ("12,345 m", "more than one place"),
        ("K12+1050", "past the next post"),
        ("2 mi 80 ch", "past the next post"),
        ("12 feet", "not a place"),
        ("nan m", "not a place"),
    ],
)
def test_a_doubtful_place_is_refused_with_its_cause(line, text, cause):
    with pytest.raises(InputError, match=cause):
        parse_place(line, text)


def test_m_alone_is_ambiguous_where_posts_are_in_miles(line):
    line.posts = Line.Posts.MILES
    assert label(line, 2.5 * MILE) == "2 mi 40 ch"
    assert parse_place(line, "3 metres") == 3
    with pytest.raises(InputError, match="more than one place"):
        parse_place(line, "3m")


@one_line
@given(st.floats(9_800, 10_200) | st.floats(20_099, 20_101) | st.floats(0, 200_000), st.sampled_from(Line.Posts))
def test_every_label_leads_back_to_its_place(line, metres, posts):
    line.posts = posts
    assert parse_place(line, label(line, metres)) == pytest.approx(metres, abs=ROUNDING)


@one_line
@given(st.text("0123456789Kkm+.,' ()ich", max_size=12) | st.text(max_size=12))
def test_any_text_is_refused_or_is_on_the_line(line, text):
    try:
        metres = parse_place(line, text)
    except InputError:
        return
    assert line.start_m <= metres <= line.end_m
