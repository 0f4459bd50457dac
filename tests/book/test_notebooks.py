"""What nbval cannot see: it passes a cleared notebook, and it reads neither prose nor metadata."""

import re
import sys
from pathlib import Path

import nbformat
import pytest

from ga2m_ref.display import expect
from scripts import prose_numbers
from scripts.translation import all_pages

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("[!.]*.ipynb"))
MACHINE_PATH = re.compile(
    r"(?<![\w.<])/(home|Users|root|tmp|var|opt|usr|work|private)/|\b[A-Z]:\\\w|site-packages|\.venv"
)
EXERCISE = re.compile(r"\*\*Exercise (\d+) \((pencil|code|open-ended)\)")


@pytest.fixture(scope="module", params=NOTEBOOKS, ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def tags(cell):
    return cell.metadata.get("tags", [])


def test_it_was_run_once_from_top_to_bottom(cells):
    counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert outputs(cells)


def test_no_output_is_an_error_or_a_warning(cells):
    assert [
        o for o in outputs(cells) if o.output_type == "error" or o.get("name") == "stderr"
    ] == []


def test_every_claim_holds_at_the_books_own_settings(cells, capsys):
    expect(False, "CLAIM")
    note = capsys.readouterr().out.partition("CLAIM")[0]
    assert [o.text for o in outputs(cells) if note in o.get("text", "")] == []


def test_no_output_holds_a_trace_of_a_progress_bar(cells):
    for output in outputs(cells):
        assert not re.search(r"\r|\d%\|", output.get("text", ""))
        if "data" in output:
            assert any(output.data.values()), "an emptied display"
            assert "<progress" not in output.data.get("text/html", "")
            assert not any("widget" in kind for kind in output.data)


def test_every_number_in_the_prose_is_given_by_a_cell_or_has_a_stated_origin(cells):
    assert prose_numbers.faults(cells) == []


def test_it_imports_only_what_the_class_kit_installs(cells):
    """The test environments hold more, such as InterpretML, so running it would not tell."""
    kit = {"IPython", "ga2m_ref", "joblib", "matplotlib", "matplotlib_fontja", "numpy", "pandas"}
    kit |= {"scipy", "sklearn", "statsmodels", *sys.stdlib_module_names}
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert set(re.findall(r"(?m)^\s*(?:import|from(?= \S+ import)) (\w+)", code)) - kit == set()


def test_no_chapter_or_figure_is_referred_to_by_number(cells):
    """Numbers change when a chapter is added. One after a citation belongs to the cited work."""
    prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
    sentences = [each for text in prose for each in re.split(r"(?<!al\.)(?<=[.?]) |\n", text)]
    numbered = [each for each in sentences if re.search(r"(?i)\b(chapter|figure)s? \[?\d", each)]
    assert [each for each in numbered if not re.search(r"\d{4}\)|paper|[Tt]heir", each)] == []


def test_every_figure_has_a_caption_and_the_description_that_make_refresh_stores(cells):
    for cell in cells:
        figures = [
            o for o in outputs([cell]) if "<Figure" in o.get("data", {}).get("text/plain", "")
        ]
        if figures:
            assert len(figures) == 1, cell.source
            assert {"caption", "name"} <= set(cell.metadata.mystnb.get("figure", {})), cell.source
            assert "figure" in figures[0].metadata, "Store the outputs with `make refresh`."


def test_no_path_of_the_authors_machine_is_stored(cells):
    texts = [cell.source for cell in cells]
    for output in outputs(cells):
        texts.append(output.get("text", ""))
        texts += [text for kind, text in output.get("data", {}).items() if kind.startswith("text/")]
    # A picture inside HTML is base64, which can spell anything.
    texts = [re.sub(r"base64,[\w+/=]+", "", text) for text in texts]
    assert [found.group() for text in texts for found in MACHINE_PATH.finditer(text)] == []


def test_every_figure_has_alt_text_of_its_own(cells):
    for cell in cells:
        kinds = [kind for output in outputs([cell]) for kind in output.get("data", {})]
        if any(kind.startswith("image/") for kind in kinds) and "text/html" not in kinds:
            alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "")
            assert len(alt.split()) >= 4, cell.source
        for output in outputs([cell]):
            for image in re.findall(r"<img\b[^>]*>", output.get("data", {}).get("text/html", "")):
                assert re.search(r'\balt="[^"]', image), cell.source
        assert "![](" not in cell.source


def test_it_has_exercises_of_all_three_kinds_in_order(cells):
    found = [match for cell in cells for match in EXERCISE.findall(cell.source)]
    assert {kind for _, kind in found} == {"pencil", "code", "open-ended"}
    assert [int(number) for number, _ in found] == list(range(1, len(found) + 1))


def test_every_exercise_has_a_solution_and_a_code_exercise_has_one_that_runs(cells):
    starts = [k for k, cell in enumerate(cells) if EXERCISE.search(cell.source)]
    for start, end in zip(starts, [*starts[1:], len(cells)]):
        [(number, kind)] = EXERCISE.findall(cells[start].source)
        solution = [cell.cell_type for cell in cells[start:end] if "solution" in tags(cell)]
        assert "code" in solution if kind == "code" else solution, f"exercise {number}"


def test_every_solution_is_folded(cells):
    for cell in cells:
        if "solution" not in tags(cell):
            assert "<summary>Solution" not in cell.source, "untagged, it would reach the handout"
        elif cell.cell_type == "code":
            assert "hide-cell" in tags(cell), cell.source  # in the book
            assert cell.metadata["jupyter"]["source_hidden"], cell.source  # in JupyterLab
        else:
            folded = r"<details>\s*<summary>.+?</summary>\n\n.+\n\n</details>(\s*<!--.*-->)*"
            assert re.fullmatch(folded, cell.source.strip(), re.DOTALL), cell.source


def test_every_notebook_is_in_the_table_of_contents():
    listed = [file for name, file in all_pages().items() if name.startswith("notebooks/")]
    assert sorted(listed) == NOTEBOOKS
