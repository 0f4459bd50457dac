"""How an explanation reaches a notebook, a window or a terminal."""

import io
import sys
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends import BackendFilter, backend_registry
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ga2m_ref._inference.quality import Facts
from ga2m_ref._messages import count
from ga2m_ref.explain._frame import printable
from ga2m_ref.explain._summary import Summary
from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots._names import literal, shorten
from ga2m_ref.plots._parts import add_legend
from ga2m_ref.plots._wording import Words, offset_note
from ga2m_ref.style import _RC

_MAX_PANELS = 200  # beyond this, a figure would be too tall for matplotlib to draw


@dataclass(eq=False, repr=False)
class Explanation(ABC):
    """What the global and the local explanation share."""

    model: AdditiveModel
    _: KW_ONLY
    name: str | None = None
    target_name: str | None = None
    classes: Sequence | np.ndarray | None = None
    summary: Summary | None = None

    @abstractmethod
    def _draw(self, figure: Figure) -> list[str]:
        """Fill an empty figure with the default view. Returns any lines to print under it."""

    @abstractmethod
    def _as_text(self) -> str:
        """A few lines, for where there is no screen."""

    @cached_property
    def _words(self) -> Words:
        return Words(self.model, self.target_name, self.classes)

    @cached_property
    def _qualities(self) -> dict[str, Facts]:
        """How well the model predicts, by the rows on which that was measured."""
        summary = self.summary
        return {} if summary is None or summary.loss is None else {"held-out rows": summary}

    def _notes(self) -> list[str]:
        """What a reader must know of the model to read its terms rightly."""
        findings, edits = self.summary.findings if self.summary else (), self.model.edits
        notes = [f"The fit warned: {finding}" for finding in findings]
        notes += [offset_note(self.model)] if self.model.has_offset else []
        if edits:
            notes.append(f"Changed since it was fitted: {count(len(edits), 'edit')}, in edits_.")
        return [line for note in notes for line in textwrap.wrap(note, 105)]

    def _figure(self, make: Callable[..., Figure], draw: Callable[[Figure], list[str]]) -> Figure:
        # Made first: pyplot's first figure may start a backend, whose settings must outlive ours.
        figure = make(layout="constrained", facecolor="white")
        try:
            with plt.rc_context(_RC):
                _add_foot(figure, [*draw(figure), *self._notes()])
        except Exception:
            plt.close(figure)
            raise
        if self.name:
            figure.suptitle(shorten(str(self.name), 70), fontsize=13, **literal())
        return figure

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'' if self.name is None else repr(str(self.name))})"

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self._figure(Figure, self._draw).savefig(image, format="png", dpi=100)
        return image.getvalue()


def _add_foot(figure: Figure, notes: list[str]) -> None:
    """One legend for all the panels, under the notes."""
    keys: dict[str, Any] = {}
    for ax in figure.axes:
        for key, text in zip(*ax.get_legend_handles_labels()):
            # Matplotlib 3.10 cannot put a subfigure's band in the whole figure's legend.
            if isinstance(key, PolyCollection):
                key = Patch(fc=key.get_facecolor()[0])
            keys[text] = key
    if keys or notes:
        style: dict[str, Any] = {"loc": "outside lower center", "ncols": 2, "size": 9}
        add_legend(figure, keys.values(), keys.keys(), title="\n".join(notes), **style)
        figure.set_figheight(figure.get_figheight() + 0.2 * (len(notes) + (len(keys) + 1) // 2))


def show(explanation: Explanation | Sequence[Explanation]) -> None:
    """Display an explanation, or a list of them: below the cell in a notebook, or in a window.

    Where there is no screen, it prints a summary. It needs no server and no network.
    """
    explanations: Sequence = explanation if isinstance(explanation, list | tuple) else [explanation]
    for each in explanations:
        if not isinstance(each, Explanation):
            raise TypeError(
                "show takes the result of explain_global() or explain_local(), or a list of "
                f"them, not a {type(each).__name__}."
            )
    # IPython is not a dependency; in a notebook it has already been imported.
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(*explanations)
    elif plt.get_backend().lower() in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE):
        for each in explanations:
            lines = [str(each.name or type(each).__name__), each._as_text(), *each._notes()]
            print(printable("\n".join(lines)))
        print("There is no screen to draw on: use .to_html(path) or .plot().savefig(path).")
    else:
        for each in explanations:
            each._figure(plt.figure, each._draw)
        plt.show()


def as_list(choice: Any, parameter: str) -> list:
    """One choice or several, as a list that fits in one figure."""
    is_several = isinstance(choice, Iterable) and not isinstance(choice, str | tuple)
    chosen = list(choice) if is_several else [choice]
    if not 1 <= len(chosen) <= _MAX_PANELS:
        raise ValueError(
            f"{parameter} asks for {len(chosen)} panels, and a figure holds 1 to {_MAX_PANELS}. "
            "to_html and to_frame hold any number."
        )
    return chosen
