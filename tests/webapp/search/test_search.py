import pytest
from django.urls import reverse

from tests import depot


def test_an_exact_match_opens_at_once(viewer):
    batch = depot.batch(cars=["21 81 2471 217-3"], train="G 101", name="Night pass")
    line = depot.track().line
    for text, url in [
        ("218124712173", batch.consist.get().car.get_absolute_url()),
        ("g-101", batch.train.get_absolute_url()),
        ("night  pass", batch.get_absolute_url()),
        ("k12+300", f"{line.get_absolute_url()}?start=12294.0&end=12306.0"),
    ]:
        assert viewer.get(reverse("search:search"), {"q": text}).url == url


def test_a_place_is_offered_on_each_line_and_for_each_repeat(viewer):
    depot.track("South line", length=5000), depot.track("East line")
    depot.track().line.breaks.create(at_m=12_400, chainage=12_200)

    def found(text):
        return [(hit["detail"], hit["title"]) for hit in viewer.get(reverse("api:search"), {"q": text}).json()]

    assert found("K12+300") == [("East line", "K12+300"), ("North line", "K12+300 (1)"), ("North line", "K12+300 (2)")]
    assert found("east line K12+300") == [("East line", "K12+300")]


@pytest.mark.parametrize("text", ["", "%", "\0", "<b>x</b>", "A" + "9" * 18, "9" * 900])
def test_odd_text_finds_nothing(viewer, text):
    depot.batch(cars=["0101"]), depot.track()
    page = viewer.get(reverse("search:search"), {"q": text})
    assert page.context["hits"] == []
    assert "<b>x" not in page.text
