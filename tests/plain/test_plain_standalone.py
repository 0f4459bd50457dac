"""The promise of plain/: copy any one file, and it runs with nothing but NumPy."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ga2m_ref import plain

FILES = sorted(Path(plain.__file__).parent.glob("[!_]*.py"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)

RUN_DOCTESTS = """
import doctest, importlib, sys
sys.modules["ga2m_ref"] = None  # makes any import of the package fail
failed, attempted = doctest.testmod(importlib.import_module(sys.argv[1]))
assert attempted and not failed, f"{failed} of {attempted} examples failed"
"""


def test_the_files_are_found():
    assert {"binning.py", "fast.py"} <= {path.name for path in FILES}


@each_file
def test_imports_only_numpy_and_the_standard_library(path):
    imported = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add("a neighbour" if node.level else node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names <= {"numpy"}


@each_file
def test_doctests_pass_alone_in_an_empty_folder(path, tmp_path):
    shutil.copy(path, tmp_path)
    command = [sys.executable, "-c", RUN_DOCTESTS, path.stem]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
