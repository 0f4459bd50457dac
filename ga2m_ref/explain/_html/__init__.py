"""The two reports, each as one page that holds its own data, style and scripts.

`data.py` lays out the numbers, and `tables.py` packs them. The scripts draw only the term or row
that is picked. Users' text reaches the page in two ways only: through Jinja's autoescaping, and as
the scripts' text nodes.
"""

import re
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ga2m_ref._inference.quality import Facts
from ga2m_ref.explain._base import Explanation
from ga2m_ref.explain._html.tables import packed
from ga2m_ref.model import LINKS
from ga2m_ref.plots._names import visible
from ga2m_ref.plots._numbers import number, within
from ga2m_ref.plots._wording import Words, offset_note

# Each script comes after those that it imports.
_SCRIPTS = {
    "global": "page numbers sum fields chart drawings term interval row global",
    "local": "page numbers sum local",
}
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = number


def page(kind: str, explanation: Explanation, content: dict[str, Any]) -> str:
    """`content` holds the fields of Model, or those of Rows, in scripts/types.d.ts."""
    model, words, target = explanation.model, explanation._words, explanation.target_name
    # The form asks for the offset. With that in it, a total is a whole prediction and not a rate.
    summed = replace(model, has_offset=False) if kind == "global" else model
    totals = Words(summed, target, words.labels)
    content = content | {
        "link": model.link,
        "intercept": np.atleast_1d(model.intercept).tolist(),
        "classes": [visible(str(label)) for label in words.labels],
        "names": [visible(name) for name in model.term_names],
        "marks": words.marks,
        "totalNames": [totals.scale(c) for c in range(np.size(model.intercept))],
    }
    scripts = [files(__name__) / "scripts" / f"{name}.js" for name in _SCRIPTS[kind].split()]
    return _TEMPLATES.get_template(f"{kind}.html").render(
        **content,
        name=explanation.name,
        model=model,
        summary=explanation.summary,
        qualities=explanation._qualities,
        figures=[figures(facts) for facts in explanation._qualities.values()],
        scale=words.scale(),
        last_step=LINKS[model.link].formula,
        offset_note=offset_note(model),
        target=None if target is None else visible(str(target)),
        packed=packed(content),
        # One file cannot import from itself, so the modules are joined into one.
        script="\n".join(_IMPORT.sub("", each.read_text(encoding="utf-8")) for each in scripts),
    )


def figures(facts: Facts) -> dict[str, str]:
    """What is known of a model's quality, as text. A squared error is given as its root."""
    power, name = 1.0, facts.loss_name
    if name == "mean squared error":
        power, name = 0.5, "root mean squared error"
    losses = {str(name): facts.loss, "that of a constant": facts.constant_loss}
    texts = {name: number(x**power, 3) for name, x in losses.items() if x is not None}
    for name, x in ("R²", facts.r2), ("AUC", facts.auc):
        texts |= {} if x is None else {name: within(x, 1 - x, 3)}  # never rounded up to 1
    return texts
