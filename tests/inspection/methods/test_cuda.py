"""Every method is taught on the GPU, and its file then scores alike there and on the CPU."""

from dataclasses import replace

import pytest
import torch

from inspection.lesson import Lesson
from inspection.methods.registry import method_class
from inspection.tasks import TASKS
from tests.inspection.methods.published.conftest import Tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("name", ["default", "published"])
@pytest.mark.parametrize("task", TASKS)
def test_a_method_taught_on_cuda_scores_as_on_the_cpu(task, name, tmp_path):
    tiny, kind = Tiny(task, tmp_path), method_class(task, name)
    lesson = replace(tiny.lesson if name == "published" else Lesson(60), device="cuda", checkpoint=tmp_path / "state")
    method = kind.fit(tiny.dataset, lesson)
    weights = {key: tensor.cpu() for key, tensor in method.weights().items()}
    frames = (tiny.frames() * 5)[:9]  # a batch that is padded
    on_gpu, on_cpu = (
        kind.restore(weights, method.labels, method.settings, device).predict(frames) for device in ("cuda", "cpu")
    )
    assert any(prediction.findings for prediction in on_cpu)
    assert [p.score or 0 for p in on_gpu] == pytest.approx([p.score or 0 for p in on_cpu], abs=0.03, rel=0.03)
