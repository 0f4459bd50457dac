"""For notebooks: show the package's own source, and check a claim without stopping the reader."""

import ast
import inspect
import symtable
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

__all__ = ["expect", "show_source"]


@dataclass(frozen=True, repr=False)
class _Source:
    code: str
    files: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        # Chapters and handouts lie one folder below the top, in a clone and in the class kit.
        links = ", ".join(f"[`{file}`](../{file})" for file in self.files)
        return f"```python\n{self.code}\n```" + (f"\n\nFrom {links}" if links else "")


def show_source(*objects: Callable | ModuleType) -> _Source:
    """The source of functions, classes or modules. Make it the last line of a cell.

    A listing from this package starts with the imports that it needs, so that it runs when it is
    copied, and ends with a link to its file.
    """
    sources, modules = [], {}
    for item in objects:
        source = textwrap.dedent(inspect.getsource(item)).rstrip()
        owner = getattr(item, "__qualname__", "").rpartition(".")[0]
        if owner and "<locals>" not in owner:
            source = (
                f"# A method of the class {owner}: `self` is an object of that class.\n{source}"
            )
        sources.append(source)
        module = inspect.getmodule(item)
        if module and module.__name__.startswith("ga2m_ref."):
            ending = "/__init__.py" if hasattr(module, "__path__") else ".py"
            modules[module.__name__.replace(".", "/") + ending] = module
    code = "\n\n\n".join(sources)
    imports = _imports(_undefined_names(code), list(modules.values()))
    return _Source(f"{imports}\n\n\n{code}".lstrip(), tuple(modules))


def _undefined_names(code: str) -> set[str]:
    """The global names that the code uses and does not define."""
    scopes = [symtable.symtable(code, "listing", "exec")]
    defined = {s.get_name() for s in scopes[0].get_symbols() if s.is_assigned() or s.is_imported()}
    for scope in scopes:
        scopes += scope.get_children()
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    return {symbol.get_name() for symbol in symbols if symbol.is_global()} - defined


def _imports(names: set[str], modules: list[ModuleType]) -> str:
    """Import each name as its module does, or from that module if it is defined there."""
    lines = []
    for module in modules:
        for node in ast.parse(inspect.getsource(module)).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                given = {each.asname or each.name.partition(".")[0]: each for each in node.names}
                node.names = [given[name] for name in sorted(names & given.keys())]
                lines += [ast.unparse(node)] if node.names else []
                names = names - given.keys()
        if own := names & vars(module).keys():
            lines.append(f"from {module.__name__} import {', '.join(sorted(own))}")
            names = names - own
    return "\n".join(sorted(lines, key=lambda line: ("ga2m_ref" in line, "from " in line, line)))


def expect(condition: object, claim: str) -> None:
    """Print a note if a claim of the text is false, and let the notebook run on.

    A chapter's claims hold at its own settings. A reader who changes one should hear of the
    difference, and should not be stopped by it.

    >>> expect(2 > 1, "pairs lower the error")
    >>> expect(1 > 2, "pairs lower the error")
    Note: this run differs from the text, which says: pairs lower the error.
    That is normal if you have changed a setting or the data.
    """
    if not condition:
        print(f"Note: this run differs from the text, which says: {claim.rstrip('.')}.")
        print("That is normal if you have changed a setting or the data.")
