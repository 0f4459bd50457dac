"""The script that plants bugs, on a project of two functions of which one is tested."""

import pytest

from scripts.planted_bugs import ROOT, Bug, listed_bugs, stale_entries, survivors

SOURCE = "def double(x): return 2 * x\ndef half(x): return x / 2\n"
TEST = "from ga2m_ref import double\ndef test_double(): assert double(3) == 6\n"
TESTED = Bug("triple", "__init__.py", "2 * x", "3 * x", ["test_double.py"])
UNTESTED = Bug("a third", "__init__.py", "x / 2", "x / 3", ["test_double.py"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # for a quick start
    for name, text in ("ga2m_ref/__init__.py", SOURCE), ("tests/test_double.py", TEST):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_only_the_untested_bug_survives_and_the_project_is_left_as_it_was(project):
    assert survivors([TESTED, UNTESTED], project) == [UNTESTED]
    assert (project / "ga2m_ref/__init__.py").read_text(encoding="utf-8") == SOURCE


def test_a_test_that_always_fails_catches_nothing(project):
    (project / "tests/test_double.py").write_text(TEST.replace("6", "7"), encoding="utf-8")
    with pytest.raises(SystemExit, match="fails without a bug"):
        survivors([UNTESTED], project)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"old": "4 * x"}, "exactly once"),
        ({"old": "return"}, "exactly once"),
        ({"new": "2 *"}, "did not run"),
        ({"tests": ["test_absent.py"]}, "did not run"),
    ],
)
def test_a_faulty_entry_does_not_count_as_caught(project, change, message):
    with pytest.raises(SystemExit, match=message):
        survivors([TESTED._replace(**change)], project)


def test_every_listed_bug_still_fits_the_package():
    assert stale_entries(listed_bugs(), ROOT) == []
