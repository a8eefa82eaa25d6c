"""Tasks that a user's code plays. A run holds their names as data, and imports the code only to play."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from neatscope.tasks.axis import Descriptor
from neatscope.tasks.function import FunctionTask
from neatscope.tasks.task import Episode, Runnable, Task
from neatscope.tasks.user_code import Code, Origin


@dataclass(frozen=True, kw_only=True)
class _NamedByCode(Task):
    user_code: Code

    @cached_property
    def loaded(self) -> Any:
        return self.user_code.load()

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the code for itself."""
        return {key: value for key, value in vars(self).items() if key != "loaded"}

    @property
    def code(self) -> Code:
        return self.user_code

    @property
    def source(self) -> tuple[str, Mapping[str, Any]]:
        return self.user_code.name, {}

    def for_workers(self) -> Self:
        self.user_code.load()
        return replace(self, user_code=self.user_code.for_workers())

    def data(self) -> dict[str, Any]:
        return super().data() | {"code": self.user_code.name}

    @classmethod
    def fields_from_data(cls, data: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
        return super().fields_from_data(data, origin) | {"user_code": Code(str(data["code"]), origin)}


@dataclass(frozen=True, kw_only=True)
class UserFunction(_NamedByCode, FunctionTask):
    """The code names a fitness function."""

    reward_name: str = "fitness"

    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = self.loaded
        return function


@dataclass(frozen=True, kw_only=True)
class UserTask(_NamedByCode):
    """The code names an instance of the user's own subclass of `Task`."""

    kind: ClassVar[str] = "user"

    @staticmethod
    def of(task: Task, code: Code) -> "UserTask":
        return UserTask(user_code=code, **{field.name: getattr(task, field.name) for field in fields(Task)})

    def play(self, net: Runnable, seed: int) -> Episode:
        episode: Episode = self.loaded.play(net, seed)
        return episode

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return tuple(self.loaded.descriptors)
