"""Write the chapters without solutions or outputs: python -m scripts.handouts

handouts/ gets an index, the chapters numbered as in the book, and in pages/ the pages that they
link to. All are notebooks, since JupyterLab opens Markdown as raw text. The folder lies beside
notebooks/, so a path that starts with ../ works from both. handouts_ja/ gets the same in Japanese,
as far as the book is translated.
"""

import ast
import copy
import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode, v4

from scripts import translation

ROOT = Path(__file__).resolve().parents[1]
KEY = "handout_fingerprint"  # in a handout's metadata: what it said when it was written
INDEX = "00_index.ipynb"
# These pages are of use only in the built book or in a clone, so a link to one becomes plain text.
BOOK_ONLY = {ROOT / "book" / f"{name}.md" for name in ("intro", "japanese", "practice", "teaching")}
LINK = re.compile(r"\[([^\[\]]*)\]\((?!\w+:)([\w./-]*)(?:#([\w-]+))?\)")
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@dataclass(frozen=True)
class Edition:
    """The handouts in one language."""

    folder: str
    introduction: str
    your_answer: str
    translated: tuple[Path, ...] = ()

    def read(self, file: Path) -> str:
        if file in self.translated:
            return translation.in_japanese(file)
        return file.read_text(encoding="utf-8")


ENGLISH = Edition(
    folder="handouts",
    introduction=f"""\
# GA2M, step by step

Each handout is a chapter of the book without its solutions, and runs alone. The data come with
the package. A ★ marks the core path. There is also a [日本語版](../handouts_ja/{INDEX}).
""",
    your_answer="*Your answer*",
)
JAPANESE = Edition(
    folder="handouts_ja",
    introduction=f"""\
# 一歩ずつ学ぶ GA2M

本書の各章から解答を除いた配布資料です。どの章も単独で実行でき、データはパッケージに含まれています。\
★ は基本コースの章です。

{translation.NOTICE}コードとその出力は英語のままです。[English](../handouts/{INDEX})
""",
    your_answer="*ここに解答を書いてください*",
    translated=(translation.CONTENTS, *translation.translated_pages().values()),
)
EDITIONS = ENGLISH, JAPANESE


def is_solution(cell: NotebookNode) -> bool:
    return "solution" in cell.metadata.get("tags", [])


def imports(cells: list[NotebookNode]) -> list[str]:
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    statements = [node for source in code for node in ast.parse(source).body]
    return [
        ast.unparse(node) for node in statements if isinstance(node, ast.Import | ast.ImportFrom)
    ]


def fingerprint(notebook: NotebookNode) -> str:
    """A digest of what the cells say. Running them changes nothing here; typing in one does."""
    sources = [cell.source for cell in notebook.cells if cell.source]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


def handout(notebook: NotebookNode, edition: Edition = ENGLISH) -> NotebookNode:
    """A copy with no outputs, and with room for an answer where each solution was."""
    result = copy.deepcopy(notebook)
    kept: list[NotebookNode] = []
    shared = [cell for cell in result.cells if "book-only" not in cell.metadata.get("tags", [])]
    for solution, group in groupby(shared, is_solution):
        cells = list(group)
        if not solution:
            kept += cells
        elif "blank" not in kept[-1].metadata.get("tags", []):  # a blank function is room already
            if any(cell.cell_type == "code" for cell in cells):
                needed = "\n".join(imports(cells))
                kept.append(v4.new_code_cell(f"{needed}\n\n# Your answer".lstrip(), id=cells[0].id))
            else:
                kept.append(v4.new_markdown_cell(edition.your_answer, id=cells[0].id))
    for cell in kept:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    result.cells = kept
    return result


def page(myst: str) -> NotebookNode:
    """A page of the book as a notebook, in Markdown that needs no Sphinx."""

    def listing(box: re.Match) -> str:
        if file := re.search(r"(?m)^:file: (.+)", box["options"]):
            return f"[`{Path(file[1]).name}`]({file[1]})"
        return f"```python\n{box['code'].strip()}\n```"

    def help_calls(block: re.Match) -> str:
        names = re.findall(r"\.\. auto\w+:: (\S+)", block[1])
        return "\n".join(["```python", *(f'help("{name}")' for name in names), "```"])

    text = re.sub(
        r"(?s)```\{code-box}.*?\n(?P<options>(:[^\n]*\n)*)(?P<code>.*?)```", listing, myst
    )
    text = re.sub(r"(?s)```\{eval-rst}(.*?)```", help_calls, text)
    text = re.sub(r"\{download}`([^`]+?)\s<([^`]+)>`", r"[\1](\2)", text)
    text = re.sub(r"\{py:\w+}`([^`]+?)(\s<[^`]+>)?`", r"`\1`", text)
    text = re.sub(r"(?m)^: ", "- ", text)  # a definition list
    return v4.new_notebook(cells=[v4.new_markdown_cell(text, id="page")], metadata=KERNEL)


def handout_names() -> dict[Path, str]:
    """Each chapter's file, and the name of its handout, in teaching order."""
    names, files = {}, translation.all_pages()
    for part in translation.contents()["parts"]:
        for entry in part["chapters"]:
            file = files[entry["file"]]
            if part.get("numbered"):
                names[file] = f"{len(names) + 1:02}_{file.stem}.ipynb"
            elif file.suffix == ".ipynb":
                names[file] = f"appendix_{file.stem}.ipynb"
    return names


@cache  # every link with an anchor asks for them
def headings(file: Path, edition: Edition) -> list[str]:
    text = edition.read(file)
    if file.suffix == ".ipynb":
        cells = nbformat.reads(text, as_version=4).cells
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.findall(r"(?m)^#+ (.+)", re.sub(r"(?s)```.*?```", "", text).replace("`", ""))


def jupyter_anchor(file: Path, slug: str, edition: Edition) -> str:
    """The book finds a heading by its English words in lower case, and JupyterLab by its text."""
    for english, shown in zip(headings(file, ENGLISH), headings(file, edition)):
        if re.sub(r"[^\w -]", "", english.lower()).replace(" ", "-") == slug:
            return "#" + shown.replace(" ", "-")
    return ""


def index(edition: Edition) -> NotebookNode:
    names = {file.with_suffix(""): (file, name) for file, name in handout_names().items()}
    lines = [edition.introduction]
    for part in yaml.safe_load(edition.read(translation.CONTENTS))["parts"]:
        entries = [entry for entry in part["chapters"] if ROOT / entry["file"] in names]
        lines += [f"\n## {part['caption']}\n"] if entries else []
        for entry in entries:
            file, name = names[ROOT / entry["file"]]
            number = f"{int(name[:2])}. " if part.get("numbered") else "- "
            lines.append(f"{number}[{entry.get('title') or headings(file, edition)[0]}]({name})")
    return page("\n".join(lines))


def documents(edition: Edition = ENGLISH) -> tuple[dict[str, NotebookNode], set[Path]]:
    """The notebooks by their path in the folder, and the other files that they link to."""
    names, attached = handout_names(), set()
    wanted = list(names)

    def relink(text: str, origin: Path) -> str:
        def new_link(link: re.Match) -> str:
            words, address, slug = link.groups()
            target = (origin.parent / address).resolve() if address else origin
            anchor = mark = ""
            if target in BOOK_ONLY:
                return words
            if target.suffix == ".md" and target not in names:
                name = target.parent.name if target.stem == "README" else target.stem
                names[target] = f"pages/{name}.ipynb"
                wanted.append(target)
            if target in names:
                place = ROOT / "handouts" / names[target]
                anchor = jupyter_anchor(target, slug, edition) if slug else ""
                if origin in edition.translated and target not in edition.translated:
                    mark = translation.IN_ENGLISH
            else:
                attached.add(place := target)
            path = Path(os.path.relpath(place, (ROOT / "handouts" / names[origin]).parent))
            return f"[{words}]({path.as_posix() if address else ''}{anchor}){mark}"

        return LINK.sub(new_link, text)

    notebooks = {INDEX: index(edition)}
    for file in wanted:  # the list grows as links are found
        text = edition.read(file)
        notebook = page(text) if file.suffix == ".md" else handout(nbformat.reads(text, 4), edition)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = relink(cell.source, file)
        notebooks[names[file]] = notebook
    return notebooks, attached


def is_untouched(file: Path) -> bool:
    try:
        notebook = nbformat.read(file, as_version=4)
    except (ValueError, nbformat.ValidationError):
        return False
    return notebook.metadata.get(KEY) == fingerprint(notebook)


def write_handouts(notebooks: dict[str, NotebookNode], target: Path) -> None:
    """Renew the folder, but never replace or remove a notebook in which a student has typed."""
    for file in [*target.glob("*.ipynb"), *target.glob("pages/*.ipynb")]:
        name = file.relative_to(target).as_posix()
        if name not in notebooks and is_untouched(file):  # its chapter has another number now
            file.unlink()
    for name, fresh in notebooks.items():
        file = target / name
        fresh.metadata[KEY] = fingerprint(fresh)
        if file.exists() and not is_untouched(file):
            print(f"kept  {target.name}/{name}: it was edited. Delete it to get a fresh copy.")
        elif not file.exists() or nbformat.read(file, 4).metadata.get(KEY) != fingerprint(fresh):
            file.parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(fresh, file)
            print(f"wrote {target.name}/{name}")


if __name__ == "__main__":
    for each in EDITIONS:
        write_handouts(documents(each)[0], ROOT / each.folder)
