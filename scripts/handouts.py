"""Write the notebooks without solutions or outputs: python -m scripts.handouts

handouts/ lies beside notebooks/, so links and paths that start with ../ work from both.
"""

import copy
from itertools import groupby
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

ROOT = Path(__file__).parents[1]


def is_solution(cell: NotebookNode) -> bool:
    return "solution" in cell.metadata.get("tags", [])


def handout(notebook: NotebookNode) -> NotebookNode:
    """A copy with no outputs, and with room for an answer where each solution was."""
    result = copy.deepcopy(notebook)
    kept: list[NotebookNode] = []
    for solution, group in groupby(result.cells, is_solution):
        cells = list(group)
        if not solution:
            kept += cells
        elif "blank" not in kept[-1].metadata.get("tags", []):  # a blank function is room already
            if any(cell.cell_type == "code" for cell in cells):
                kept.append(v4.new_code_cell("# Your answer", id=cells[0].id))
            else:
                kept.append(v4.new_markdown_cell("*Your answer*", id=cells[0].id))
    for cell in kept:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    result.cells = kept
    return result


def write_handouts(source: Path, target: Path) -> None:
    """Write a handout for each notebook, but never over one that may hold a student's work."""
    target.mkdir(exist_ok=True)
    for path in sorted(source.glob("[!.]*.ipynb")):
        text = nbformat.writes(handout(nbformat.read(path, as_version=4))) + "\n"
        file = target / path.name
        if file.exists() and file.read_text(encoding="utf-8") != text:
            print(f"kept  {target.name}/{file.name}: it differs. Delete it to get a fresh copy.")
        else:
            file.write_text(text, encoding="utf-8")
            print(f"wrote {target.name}/{file.name}")


if __name__ == "__main__":
    write_handouts(ROOT / "notebooks", ROOT / "handouts")
