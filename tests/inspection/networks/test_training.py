from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from inspection.errors import InputError
from inspection.lesson import Lesson
from inspection.networks import checkpoint
from inspection.networks.training import Objective, seeded, train


class Cancelled(Exception):
    pass


def contest(lesson, stage="Contest", middle=0):
    """A forger learns to draw 3 while a critic learns to tell it from the real thing."""
    seeded(lesson)
    forger, critic = (
        nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 1)),
        nn.Linear(1, 1),
    )
    objectives = [
        Objective(
            torch.optim.Adam(forger.parameters(), 0.1),
            lambda noise: ((forger(noise) - 3) ** 2).mean() - 0.01 * critic(forger(noise)).mean(),
            clip=1.0,
        ),
        Objective(
            torch.optim.SGD(critic.parameters(), 0.01, momentum=0.9),
            lambda noise: (critic(forger(noise).detach()) ** 2 + (critic(torch.tensor([3.0])) - 1) ** 2).mean(),
        ),
    ]
    network = nn.ModuleList([forger, critic])
    losses = train(
        network,
        lambda generator: torch.tensor(generator.normal(middle, size=(8, 2))).float(),
        objectives,
        lesson,
        40,
        stage,
    )
    return losses, torch.cat([tensor.flatten() for tensor in network.state_dict().values()]).tolist()


def test_training_lowers_the_loss_and_reports_every_step():
    reports = []
    losses, _ = contest(Lesson(report=reports.append))
    assert losses[-1] < losses[0] / 10
    assert [(p.stage, p.done, p.total, p.loss) for p in reports] == [
        ("Contest", n + 1, 40, losses[n]) for n in range(40)
    ]


def test_the_seed_decides_the_result():
    assert contest(Lesson(seed=1)) == contest(Lesson(seed=1)) != contest(Lesson(seed=2))


def test_the_lesson_bounds_the_steps():
    assert [len(contest(Lesson(steps=steps))[0]) for steps in (3, 1000)] == [3, 40]


def test_a_cancelled_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def cancel(progress):
        if progress.done == 15:
            raise Cancelled

    monkeypatch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0)
    lesson, reports = Lesson(checkpoint=tmp_path / "checkpoint"), []
    with pytest.raises(Cancelled):
        contest(replace(lesson, report=cancel))
    assert any(name.endswith("exp_avg") for name in load_file(lesson.checkpoint))
    assert contest(replace(lesson, report=reports.append)) == contest(Lesson())
    assert reports[0].done == 16


def test_stages_share_a_checkpoint_and_a_finished_one_is_not_repeated(tmp_path):
    reports = []
    lesson = Lesson(checkpoint=tmp_path / "checkpoint", report=reports.append)
    first = contest(lesson, "First")
    contest(lesson, "Second")
    assert contest(lesson, "First") == first
    assert len(reports) == 80


def test_a_damaged_checkpoint_or_another_lessons_is_not_resumed(tmp_path):
    lesson = Lesson(checkpoint=tmp_path / "checkpoint")
    lesson.checkpoint.write_bytes(b"half a file")
    assert contest(lesson) == contest(Lesson())
    assert contest(lesson, middle=1) == contest(Lesson(), middle=1)
    assert contest(replace(lesson, seed=5)) == contest(Lesson(seed=5))


def test_a_loss_that_is_not_a_number_stops_training():
    network = nn.Linear(1, 1)
    objective = Objective(torch.optim.SGD(network.parameters()), lambda batch: network(batch).sum() * torch.nan)
    with pytest.raises(InputError, match="step 1: the loss is nan"):
        train(network, lambda generator: torch.ones(1), [objective], Lesson(), 5)
