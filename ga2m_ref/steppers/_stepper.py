"""The mechanism behind every stepper: sliders choose a frame, and a frame is a few SVG images.

The opening frame is stored in plain <img> tags, which survive where scripts are stripped.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

import numpy as np

from ga2m_ref.steppers._svg import HEIGHT, OPENING_TAG, WIDTH


@dataclass(frozen=True)
class Frame:
    """One state: its panels, each a list of pieces of SVG, and a sentence that says it in words."""

    panels: Sequence[Sequence[str]]
    caption: str


@dataclass(frozen=True)
class Slider:
    """One control.

    Attributes:
        drag: If dragging in the first panel moves it too: the direction, "x" or "y", and the
            coordinates of its first and last position.
    """

    label: str
    count: int
    start: int = 0
    drag: tuple[str, float, float] | None = None


@dataclass(frozen=True, repr=False)
class Stepper:
    """A frame for each setting of the sliders, with the last slider changing fastest."""

    title: str
    descriptions: Sequence[str]  # the alt text of each panel
    sliders: Sequence[Slider]
    frames: Sequence[Frame]

    def __repr__(self) -> str:
        return f"Stepper({self.title!r})"

    def _repr_html_(self) -> str:
        starts, counts = zip(*[(slider.start, slider.count) for slider in self.sliders])
        opening = self.frames[np.ravel_multi_index(starts, counts)]
        images = "".join(map(_image, opening.panels, self.descriptions))
        # An attribute, because notebook front ends differ on whether and when they run <script>.
        script = escape(files(__package__).joinpath("stepper.js").read_text(encoding="utf-8"))
        return (
            f'<div class="ga2m-stepper" role="group" aria-label="{escape(self.title)}" '
            f"data-frames='{self._packed_frames()}' oninput=\"{script}\" "
            'onclick="this.oninput(event)" onpointermove="this.oninput(event)" '
            'style="max-width:700px;padding:8px;border:1px solid #ccc;background:#fff;color:#222;'
            'font-size:14px;text-align:left">'
            f"<div><b>{escape(self.title)}</b></div>{''.join(map(_control, self.sliders))}"
            f'<div style="display:flex;flex-wrap:wrap;justify-content:center">{images}</div>'
            f'<div class="ga2m-caption" aria-live="polite" style="min-height:3em">'
            f"{escape(opening.caption)}</div></div>"
        )

    def _packed_frames(self) -> str:
        """JSON for a single-quoted attribute. A piece that many frames share is stored once."""
        pieces: dict[str, int] = {}
        frames = [
            [
                [[pieces.setdefault(p, len(pieces)) for p in panel] for panel in frame.panels],
                frame.caption,
            ]
            for frame in self.frames
        ]
        drags = [slider.drag for slider in self.sliders]
        data = {"open": OPENING_TAG, "pieces": list(pieces), "frames": frames, "drags": drags}
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return text.replace("&", "&amp;").replace("'", "&#39;")


def _image(pieces: Sequence[str], description: str) -> str:
    svg = base64.b64encode(f"{OPENING_TAG}{''.join(pieces)}</svg>".encode()).decode()
    return (
        f'<img class="dark-light" src="data:image/svg+xml;base64,{svg}" draggable="false" '
        f'alt="{escape(description)}" width="{WIDTH}" height="{HEIGHT}" '
        f'style="flex:1 1 260px;min-width:0;max-width:{WIDTH}px;height:auto;margin:0;padding:0">'
    )


def _control(slider: Slider) -> str:
    label = escape(slider.label)
    back, forward = (
        f'<button type="button" value="{step}" aria-label="{label}: one {name}" '
        'style="padding:2px 12px;border:1px solid #999;background:#eee;color:#222">'
        f"{sign}</button>"
        for step, name, sign in [(-1, "back", "−"), (1, "forward", "+")]
    )
    return (
        '<div style="display:flex;gap:6px;align-items:center;margin:4px 0">'
        f'<span style="min-width:5.5em">{label} </span>{back}'
        f'<input type="range" min="0" max="{slider.count - 1}" value="{slider.start}" '
        f'aria-label="{label}" autocomplete="off" style="flex:1;min-width:0">{forward}</div>'
    )
