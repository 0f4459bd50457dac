"""Show the package's own source in a notebook, so that a chapter never holds a second copy."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

__all__ = ["show_source"]


@dataclass(frozen=True, repr=False)
class _Source:
    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        return f"```python\n{self.code}\n```"


def show_source(*objects: Callable | ModuleType) -> _Source:
    """The source of functions, classes or modules. Make it the last line of a cell."""
    sources = [textwrap.dedent(inspect.getsource(item)).rstrip() for item in objects]
    return _Source("\n\n\n".join(sources))
