from pathlib import Path

from inspection.references import sources
from inspection.samples import Region, Sample


def passes(place, count, faulty=()):
    fault = (Region("missing", (0, 0, 9, 9)),)
    return [Sample(Path(f"{place}{n}"), place, fault if n in faulty else ()) for n in range(count)]


def chosen(samples):
    return {source.path.name: [path.name for path in source.references] for _, source in sources(samples)}


def test_a_pass_is_compared_with_its_own_places_first_passes():
    assert chosen(passes("a", 5) + passes("b", 2) + passes("c", 1)) == {
        "a1": ["a0"],
        "a2": ["a0", "a1"],
        "a3": ["a0", "a1", "a2"],
        "a4": ["a0", "a1", "a2"],
        "b1": ["b0"],
    }


def test_labels_play_no_part():
    assert chosen(passes("a", 6, faulty=(1, 4))) == chosen(passes("a", 6))
