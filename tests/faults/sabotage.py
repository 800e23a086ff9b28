"""Loaded into real workers as their Celery configuration. It swaps the network for one that obeys the picture.

A picture's corner says what to do: red is a fault, blue waits at a gate, green crashes the process. Files in the
folder named by SABOTAGE work the gate and switch on the other troubles.
"""

import os
import signal
import time
from functools import cache
from pathlib import Path

from celery.signals import task_prerun

imports = [__name__]  # Celery imports these in each pool process

FAULT, GATE, POISON = (255, 0, 0), (0, 0, 255), (0, 255, 0)


def _switch(name):
    return Path(os.environ["SABOTAGE"], name)


def _report(name):
    _switch("draft").write_text(str(os.getpid()))
    _switch("draft").replace(_switch(name))


class Obedient:
    @classmethod
    def restore(cls, *_):
        return cls()

    def least_size(self, size):
        return size

    def predict(self, frames):
        import torch

        room = _switch("gpu-room")
        if room.exists() and len(frames) > int(room.read_text()):
            _report("out-of-memory")
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [self._obey(tuple(255 * (frame.pixels[4, 4] > 127))) for frame in frames]

    def _obey(self, corner):
        from inspection.findings import Finding, Prediction

        if corner == POISON:
            os.kill(os.getpid(), signal.SIGKILL)
        if corner == GATE and _switch("gate").exists() and not _switch("at-gate").exists():
            _report("at-gate")
            while _switch("gate").exists():
                time.sleep(0.05)
        return Prediction([Finding("foreign object", 0.9 if corner == FAULT else 0.2, (0, 0, 16, 16))])


@cache
def _take_over():
    from inspection import model
    from workers import inspecting

    def store_then_freeze(*arguments):
        store(*arguments)
        if _switch("freeze-before-commit").exists():
            _switch("freeze-before-commit").unlink()
            _report("frozen")
            os.kill(os.getpid(), signal.SIGSTOP)

    store, inspecting.store_results = inspecting.store_results, store_then_freeze
    model.method_class = lambda *_: Obedient


@task_prerun.connect
def _before_a_task(**_):
    _take_over()
