"""Finds a method by task and name, importing only that one."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from inspection.tasks import MethodName, Task

if TYPE_CHECKING:
    from inspection.methods.base import Method


def method_class(task: Task, name: MethodName) -> "type[Method]":
    """`methods/bogie` holds `Bogie`, `methods/published/bogie` holds `PublishedBogie`, and so on."""
    if name == "published":
        return resolve_name(f"inspection.methods.published.{task}:Published{task.title()}")
    return resolve_name(f"inspection.methods.{task}:{task.title()}")
