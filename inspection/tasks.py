"""The five kinds of inspection and the two ways to do each."""

from typing import Literal, get_args

Task = Literal["bogie", "exterior", "pantograph", "fastener", "trough"]
MethodName = Literal["default", "published"]

TASKS: tuple[Task, ...] = get_args(Task)
METHOD_NAMES: tuple[MethodName, ...] = get_args(MethodName)
