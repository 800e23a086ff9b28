"""Runs a finished network as fast as the machine allows: ONNX Runtime on a CPU, half precision on CUDA."""

import io
import os
import threading
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import nn

PLAIN_VARIABLE = "WHEELTAPPER_PLAIN"  # set to 1 for plain float32 PyTorch, to check a fast path against
_KEPT_SHAPES = 8
_MOST_LANES = 8
_exporting = threading.Lock()  # torch's exporter keeps global state


def is_plain() -> bool:
    return os.environ.get(PLAIN_VARIABLE) == "1"


def lanes() -> int:
    """How many calls to run at once. A picture on each core is a third faster than all cores on one picture."""
    return min(torch.get_num_threads(), _MOST_LANES)


def planned_rows(count: int) -> int:
    """At most a quarter more than `count`. cuDNN plans anew for each size of batch, so few sizes are used."""
    step = 1 << max(0, count.bit_length() - 3)
    return count + -count % step


class Runner:
    """Wraps a module whose `forward` maps tensors (n, ...) to a tensor or a flat sequence of tensors (n, ...).

    The graph is traced from the module itself, once for each input shape and for one picture at a time. So
    `forward` must not branch on its inputs' values, and the weights must not change afterwards. A network that is
    given many shapes and traces well for all of them, as a plain convolutional one does, says `any_size`.
    """

    def __init__(self, module: nn.Module, device: str, any_size: bool = False) -> None:
        self.module = module.to(device).eval()
        self.device = torch.device(device)
        self.any_size = any_size
        self.plain = is_plain()
        self.exports = self.device.type == "cpu" and not self.plain and all(map(find_spec, ("onnx", "onnxruntime")))
        self._sessions: dict[tuple, Any] = {}

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Arrays (n, ...) -> the module's outputs as arrays (n, ...), with floats as float32."""
        if not self.exports:
            return self._run_torch(inputs)
        session = self._session(inputs)
        names = [entry.name for entry in session.get_inputs()]  # an input that is never used is left out
        rows = [
            session.run(None, {name: np.ascontiguousarray(inputs[int(name[5:])][row : row + 1]) for name in names})
            for row in range(len(inputs[0]))
        ]
        return [np.concatenate(output) for output in zip(*rows, strict=True)]

    @torch.inference_mode()
    def _run_torch(self, inputs: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        count, fast = len(inputs[0]), self.device.type == "cuda" and not self.plain
        tensors = [torch.from_numpy(np.ascontiguousarray(array)).to(self.device) for array in inputs]
        if fast and (rows := planned_rows(count)) > count:
            tensors = [torch.cat([tensor, tensor[: rows - count]]) for tensor in tensors]
        with torch.autocast("cuda", torch.float16, enabled=fast):
            result = self.module(*tensors)
        outputs = [output[:count] for output in ([result] if isinstance(result, torch.Tensor) else result)]
        return [(output.float() if output.is_floating_point() else output).cpu().numpy() for output in outputs]

    def _session(self, inputs: tuple[np.ndarray, ...]) -> Any:
        key = () if self.any_size else tuple(array.shape[1:] for array in inputs)
        with _exporting:
            session = self._sessions.pop(key, None) or self._export(inputs)
            self._sessions[key] = session
            if len(self._sessions) > _KEPT_SHAPES:
                del self._sessions[next(iter(self._sessions))]
        return session

    def _export(self, inputs: tuple[np.ndarray, ...]) -> Any:
        import onnxruntime

        names = [f"input{index}" for index in range(len(inputs))]
        free = {name: list(range(1, array.ndim)) for name, array in zip(names, inputs, strict=True)}
        graph: Any = io.BytesIO()
        with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
            # The tracing exporter takes a second where the default one takes ten, on every start of a worker.
            torch.onnx.export(
                self.module,
                tuple(torch.tensor(array[:1].copy()) for array in inputs),
                graph,
                dynamo=False,
                input_names=names,
                dynamic_axes=free if self.any_size else None,
                opset_version=18,
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads() // lanes()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # decoding needs the idle core
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
