"""Test the tests: plant one bug at a time in a temporary copy, and see that a test fails.

python -m scripts.planted_bugs            every bug in planted_bugs.toml, in some minutes
python -m scripts.planted_bugs _fit       those whose file or description holds this text
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Bug(NamedTuple):
    about: str
    file: str
    old: str
    new: str
    tests: list[str]


def first_failure(copy: Path, tests: list[str]) -> str | None:
    """The name of the first of these tests that fails in the copy."""
    # Without bytecode: Python can overlook an edit that keeps a file's size and its second.
    environment = {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", *tests]
    run = subprocess.run(
        command, cwd=copy, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )
    if run.returncode == 0:
        return None
    if not (failed := re.search(r"^(?:FAILED|ERROR) (\S+?::\w+)", run.stdout, re.MULTILINE)):
        raise SystemExit(f"The tests did not run:\n{run.stdout}{run.stderr}")
    return failed[1]


def catcher(bug: Bug, copy: Path) -> str | None:
    """Plant the bug, find a test that fails, and take the bug out again."""
    path = copy / "ga2m_ref" / bug.file
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace(bug.old, bug.new), encoding="utf-8")
    test = first_failure(copy, [f"tests/{name}" for name in bug.tests])
    path.write_text(source, encoding="utf-8")
    return test


def listed_bugs() -> list[Bug]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return [Bug(**entry) for entry in tomllib.loads(text)["bug"]]


def stale_entries(bugs: list[Bug], root: Path) -> list[str]:
    """A sentence for each bug that no longer fits the code."""
    return [
        f"{bug.file} must hold {bug.old!r} exactly once."
        for bug in bugs
        if (root / "ga2m_ref" / bug.file).read_text(encoding="utf-8").count(bug.old) != 1
    ]


def survivors(bugs: list[Bug], root: Path) -> list[Bug]:
    """The bugs that no test catches. The project at `root` is only read."""
    if stale := stale_entries(bugs, root):
        raise SystemExit("\n".join(["The code has changed. Update planted_bugs.toml.", *stale]))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy"
        not_source = shutil.ignore_patterns(".*", "_build", "__pycache__", "node_modules")
        shutil.copytree(root, copy, ignore=not_source)
        catchers = []
        for bug in bugs:
            catchers.append(catcher(bug, copy))
            print(f"{bug.file}: {bug.about}\n    {catchers[-1] or 'SURVIVED'}", flush=True)
        failed = sorted({test for test in catchers if test})
        if failed and (broken := first_failure(copy, failed)):
            raise SystemExit(f"{broken} fails without a bug too. Mend it first.")
    return [bug for bug, test in zip(bugs, catchers) if test is None]


def main(text: str = "") -> None:
    bugs = [bug for bug in listed_bugs() if text in bug.file or text in bug.about]
    if not bugs:
        raise SystemExit(f"No bug's file or description holds {text!r}.")
    missed = len(survivors(bugs, ROOT))
    print(f"{len(bugs) - missed} of {len(bugs)} bugs were caught.")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
