import numpy as np
import pytest
import torch

from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.exterior import lookalikes, made_faults, passes
from inspection.methods.exterior.comparison import LEVEL, difference
from inspection.methods.exterior.crops import Crops
from inspection.methods.exterior.muon import orthogonalised
from inspection.scenes import exterior as scenes
from inspection.scenes.export import write_scene

LABELS = dict.fromkeys(made_faults.LABELS, True)


def pairs_of(folder, *cars):
    for car, faults in enumerate(cars):
        for shot, fault in enumerate(faults):
            write_scene(scenes.render("side", car, shot, fault), folder / str(car) / f"{shot}.jpg")
    return passes.pairs(read_dataset("exterior", [folder], "train"), list(LABELS), Lesson(), np.random.default_rng(0))


def test_two_clean_cars_are_paired_only_when_no_car_passed_twice(tmp_path):
    assert len(pairs_of(tmp_path / "twice", [None, None], [None], [None])) == 2
    assert len(pairs_of(tmp_path / "once", [None], [None], [None])) == 3


def test_a_clean_pass_knows_where_its_next_fault_will_be(tmp_path):
    box = next(region.box for region in scenes.render("side", 0, 2, "other").regions if region.label == "other")
    first, second, faulty = pairs_of(tmp_path, [None, None, "other"])
    assert first.coming == second.coming == (pytest.approx(box, abs=0.5),)
    assert faulty.coming == ()


def test_a_search_keeps_what_nearly_alarms_but_neither_a_fault_nor_its_beginning(monkeypatch):
    monkeypatch.setattr(lookalikes, "SEARCH_FROM", 0)
    grey, classes = np.full((200, 600, 3), 120, np.uint8), np.zeros((200, 600), np.uint8)
    classes[90:110, 490:510] = 1
    odds = np.full((50, 150), -5.0)
    odds[25, [25, 75, 125]] = 2
    pair, rng = passes.Pair(grey, grey, classes, ((295, 95, 310, 110),)), np.random.default_rng(0)
    crops = lookalikes.Lookalikes([pair], LABELS, rng, lambda pair: odds)
    assert len(crops.draw(rng)) == 24
    assert crops.hard == [(0, 102, 102)]


@pytest.mark.parametrize("seed", range(5))
def test_a_mark_on_both_passes_is_no_change(seed):
    rng = np.random.default_rng(seed)
    new, old, plain = np.full((3, 96, 96, 3), 150, np.uint8)
    made_faults.copy_back(new, old, made_faults.make("other", new, old, plain, rng), rng)
    made_faults.mark_both(new, old, plain, rng)
    changed, marked = ((difference(new, other) >= LEVEL).sum() for other in (old, plain))
    assert changed < marked / 4


@pytest.mark.parametrize("labelled", [False, True])
def test_scars_stand_in_where_no_fault_is_labelled(monkeypatch, labelled):
    scars, scar = [], made_faults.scar
    monkeypatch.setattr(made_faults, "scar", lambda *arguments: scars.append(scar(*arguments)) or scars[-1])
    grey, classes = np.full((200, 200, 3), 120, np.uint8), np.zeros((200, 200), np.uint8)
    classes[90:110, 90:110] = labelled
    rng = np.random.default_rng(0)
    Crops([passes.Pair(grey, grey, classes)], LABELS, rng).draw(rng)
    assert any(where.any() for where in scars) != labelled


def test_an_orthogonalised_step_is_about_as_long_in_every_direction():
    matrix = torch.randn(16, 64, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1.5, 16)[:, None]
    assert torch.linalg.svdvals(orthogonalised(matrix)).tolist() == pytest.approx([1] * 16, abs=0.35)
