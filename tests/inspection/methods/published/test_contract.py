import json

import pytest
import torch

from inspection.card import Calibration, Card
from inspection.errors import InputError
from inspection.model import Model
from inspection.networks import backbone, checkpoint
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.quality import Profile, measure
from inspection.tasks import TASKS

pytestmark = pytest.mark.parametrize("task", TASKS)

DAMAGE = {
    "bogie": {"range": [2.0, 1.0]},
    "exterior": {"changes": ["never taught"]},
    "pantograph": {"least_light": -1},
    "fastener": {"anchor": 0},
    "trough": {"least_cover": 7},
}


class Killed(Exception):
    pass


def save(taught, path, **settings):
    method, profile = taught.method, Profile.learn([measure(taught.frames()[0])], ["place"], 8)
    calibration = Calibration(0.5, 0.25, 0.02, [], False)
    card = Card(taught.task, "published", method.labels, calibration, method.settings | settings, profile.to_card())
    Model(card, method).save(path)
    return path


def test_a_saved_model_predicts_the_same_offline_alone_and_by_the_fast_path(tiny, task, tmp_path, monkeypatch):
    frames = tiny(task).frames()
    before = tiny(task).method.predict(frames)[-1]
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path / "no backbones here"))
    monkeypatch.delenv(PLAIN_VARIABLE)
    (after,) = Model.load(save(tiny(task), tmp_path / "model"), "cpu").method.predict(frames[-1:])
    assert before.findings
    assert [finding.label for finding in after.findings] == [finding.label for finding in before.findings]
    for new, old in zip(after.findings, before.findings, strict=True):
        assert (new.score, new.box) == (pytest.approx(old.score, abs=1e-3), pytest.approx(old.box, abs=0.5))
    assert {finding.label for finding in after.findings} <= set(tiny(task).method.labels)
    json.dumps([(finding.score, finding.box, finding.outline, finding.fault) for finding in after.findings])


def test_settings_that_teaching_cannot_have_written_are_refused(tiny, task):
    method = tiny(task).method
    huge = {"options": method.settings["options"] | {"size": "100000", "width": "100000"}}
    for damage in (DAMAGE[task], huge):
        with pytest.raises((ValueError, InputError), match=r"^its |must be one of"):
            method.restore(method.weights(), method.labels, method.settings | damage, "cpu")


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tiny, task, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0)
    reports = []
    unbroken = tiny(task).fit(steps=2, report=reports.append).weights()
    *_, last = (progress for progress in reports if progress.loss is not None)

    def die_in_the_last_stage(progress):
        if progress.stage == last.stage:
            raise Killed

    with pytest.raises(Killed):
        tiny(task).fit(steps=2, checkpoint=tmp_path / "checkpoint", report=die_in_the_last_stage)
    reports.clear()
    resumed = tiny(task).fit(steps=2, checkpoint=tmp_path / "checkpoint", report=reports.append).weights()
    assert [progress for progress in reports if progress.loss is not None] == [last]
    assert all(torch.equal(tensor, resumed[name]) for name, tensor in unbroken.items())
