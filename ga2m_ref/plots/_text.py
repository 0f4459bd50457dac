"""Users' names in figures: shown literally, and in a font that has their characters."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import fontManager

# Matplotlib's own font has no Chinese, Japanese or Korean. These come with Linux, macOS, Windows.
_FALLBACKS = (
    *("IPAexGothic", "Noto Sans CJK JP", "Noto Sans JP", "IPAGothic"),
    *("Hiragino Sans", "Arial Unicode MS"),
    *("Yu Gothic", "Meiryo", "Microsoft YaHei", "Malgun Gothic"),
)


def literal() -> dict[str, Any]:
    """Properties for any text that may hold a user's words: "$a$" is then not read as maths."""
    families = [*mpl.rcParams["font.family"], *_installed_fallbacks()]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def _installed_fallbacks() -> list[str]:
    # Importing matplotlib_fontja would change the user's rcParams, so only its file is borrowed.
    fontja = find_spec("matplotlib_fontja")
    if fontja and fontja.origin:
        for path in Path(fontja.origin).parent.rglob("*.ttf"):
            fontManager.addfont(path)
    installed = set(fontManager.get_font_names())
    return [name for name in _FALLBACKS if name in installed]
