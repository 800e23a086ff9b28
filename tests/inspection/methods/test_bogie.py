import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.evaluation import evaluate, hits
from inspection.findings import Threshold
from inspection.frames import Frame, Source
from inspection.geometry import corners
from inspection.images import read_image
from inspection.methods.bogie import evidence, memory, tiles
from inspection.model import Model
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.samples import Dataset
from inspection.scenes import bogie
from inspection.scoring import inspect


def test_objects_on_unseen_cars_alarm_and_clean_cars_do_not(bogie_model, bogie_picture):
    samples = tuple(bogie_picture(car, faulty=car % 2, ending=".jpg") for car in range(20))
    metrics = evaluate(bogie_model, Dataset(samples, {bogie.FAULTS[0]: True}))
    assert metrics["top_finding_on_fault"]["count"] >= 9
    assert metrics["alarm_on_fault"]["count"] >= 8
    assert metrics["false_alarms"]["count"] <= 1
    assert metrics["not_inspected"]["count"] == 0


def test_the_fast_path_gives_the_same_alarms_as_plain_pytorch(
    bogie_model, bogie_model_file, bogie_picture, monkeypatch
):
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    plain, threshold = Model.load(bogie_model_file, "cpu"), Threshold(bogie_model.card.calibration.threshold)
    assert bogie_model.method.runner.exports and not plain.method.runner.exports
    sources = [Source(bogie_picture(car, faulty=car % 2, ending=".jpg").path) for car in range(6)]
    for (_, fast), (_, slow) in zip(inspect(bogie_model, sources), inspect(plain, sources), strict=True):
        assert fast.score == pytest.approx(slow.score, abs=1e-3)
        alarms = [[finding.box for finding in each.findings if threshold.alarms(finding)] for each in (fast, slow)]
        assert alarms[0] == alarms[1]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_half_precision_on_cuda_scores_as_the_cpu(bogie_model, bogie_model_file, bogie_picture):
    sources = [Source(bogie_picture(car, faulty=car % 2).path) for car in range(6)]
    on_gpu = [prediction.score for _, prediction in inspect(Model.load(bogie_model_file, "cuda"), sources)]
    assert on_gpu == pytest.approx([prediction.score for _, prediction in inspect(bogie_model, sources)], abs=0.03)


def test_an_object_in_an_ignored_zone_does_not_alarm(bogie_model, bogie_picture):
    sample = bogie_picture(1, faulty=True)
    zone = corners(tuple(np.add(sample.regions[0].box, (-120, -120, 120, 120))))
    seen, hidden = (p for _, p in inspect(bogie_model, [Source(sample.path), Source(sample.path, ignored=(zone,))]))
    assert seen.score > bogie_model.card.calibration.threshold > hidden.score


def test_an_object_far_along_a_long_picture_is_found_in_place(bogie_model, bogie_picture):
    faulty = bogie_picture(1, faulty=True)
    strip = np.hstack([read_image(bogie_picture(1).path).pixels] * 3 + [read_image(faulty.path).pixels])
    [prediction] = bogie_model.method.predict([Frame(strip, (5600, 1024))])
    assert hits(prediction.findings[:1], [np.add(faulty.regions[0].box, (4200, 0, 4200, 0))])


@settings(derandomize=True, deadline=None)
@given(st.integers(100, 9000), st.integers(100, 1500), st.sampled_from([(1400, 1024), (20_000, 900), (300, 500)]))
def test_tiles_cover_the_whole_picture(width, height, taught):
    tile = tiles.tile_size(taught, 256)
    seen = tiles.seen_size((width, height), tile)
    picture = np.add.outer(np.arange(seen[1]), np.arange(seen[0])).astype(np.float32)
    assert np.array_equal(
        tiles.join([part[::8, ::8] for part in tiles.cut(picture, tile)], seen, tile), picture[::8, ::8]
    )


def test_each_hill_is_one_finding_and_the_top_one_is_always_given():
    rows, columns = np.indices((40, 60))
    hills = [top * np.exp(-((columns - x) ** 2 + (rows - 20) ** 2) / 30) for x, top in ((10, 1.5), (40, 3))]
    found = evidence.findings(np.maximum(*hills).astype(np.float32), (600, 400))
    assert [(f.score, (f.box[0] + f.box[2]) / 2) for f in found] == [(3, 405), (1.5, 105)]
    assert len(evidence.findings(np.maximum(*hills).astype(np.float32) / 10, (600, 400))) == 1


def test_the_memory_keeps_rare_patches():
    noise = torch.randn(5000, 16, generator=torch.Generator().manual_seed(0))
    patches = torch.cat([torch.eye(16)[1:6], torch.eye(16)[0] + 0.02 * noise])
    chosen = memory.select(torch.nn.functional.normalize(patches), 64, 0, lambda done, total: None)
    assert set(range(5)) <= set(chosen.tolist())


@pytest.mark.parametrize("view", bogie.VIEWS)
def test_a_rendered_object_is_where_its_label_says(view):
    clean, faulty = bogie.render(view, 5, 2), bogie.render(view, 5, 2, bogie.FAULTS[0])
    rows, columns = np.nonzero((clean.pixels != faulty.pixels)[..., 0])
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == pytest.approx(faulty.regions[0].box, abs=22)
    assert np.array_equal(clean.pixels, bogie.render(view, 5, 2).pixels)


def quiet_maps(rng):
    return [rng.normal(level, spread, (64 // k, 88 // k)).astype(np.float32) for level, spread, k in QUIET]


QUIET = ((-6, 0.5, 1), (0.1, 0.005, 2), (0.05, 0.002, 4))  # each judge's level, spread and coarseness


def top_score(maps, typical, tiles=1, zones=()):
    return evidence.Evidence(maps, tiles, zones, (704, 512)).heat(typical).max()


def test_a_large_part_that_is_gone_scores_though_every_patch_is_familiar():
    rng = np.random.default_rng(0)
    typical = evidence.typical([evidence.Evidence(quiet_maps(rng), 1, (), (704, 512)) for _ in range(30)])
    maps = quiet_maps(rng)
    maps[2][5:11, 8:14] = 0.3
    assert top_score(maps, typical) > 2.5
    assert top_score(maps, typical, zones=[corners((240, 140, 460, 370))]) < 1.1
    assert top_score(maps, typical, tiles=3) < 1.1


def test_a_judge_that_normal_pictures_make_jumpy_does_not_drown_the_others():
    rng = np.random.default_rng(0)
    dirty = [quiet_maps(rng) for _ in range(50)]
    for maps in dirty[:10]:
        maps[1][10:20, 10:20] = 0.2
    typical = evidence.typical([evidence.Evidence(maps, 1, (), (704, 512)) for maps in dirty])
    with_object = quiet_maps(rng)
    with_object[0][30:36, 30:36] = 4
    assert top_score(dirty[0], typical) == pytest.approx(1.2, abs=0.01)
    assert top_score(with_object, typical) > 1.4
