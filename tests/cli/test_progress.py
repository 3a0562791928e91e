import sys
import time

import pytest

from geomob.cli import status
from geomob.cli.console import working
from geomob.resources import Stage, in_threads, stage, tracked, watched


@pytest.fixture
def shown(monkeypatch, capsys):
    """Return a function that waits for some words to be printed, and returns all since the last."""
    monkeypatch.setattr(status, "_GLANCE", 0.005)
    monkeypatch.setattr(status, "_WORTH_SHOWING", 0)

    def until(words):
        text = ""
        for _ in range(6000):
            if words in (text := text + "".join(capsys.readouterr())):
                return text
            time.sleep(0.005)
        pytest.fail(f"{words!r} is not in {text!r}")

    return until


def test_tasks_are_counted_in_the_thread_that_watches_and_in_no_other():
    @stage("In a worker")
    def names(_):
        return [own.words for own in stages]

    with watched() as stages:
        seen = [(own, stages[0].share) for own in in_threads(names, range(4), 2, "Adding")]
    assert seen == [(["Adding"], share) for share in (0, 0.25, 0.5, 0.75)]
    assert stages == []


def test_the_status_leaves_out_brief_stages_and_has_the_widest_share():
    stages = [
        Stage("Tuning", began=0),
        Stage("Trying", 0.25, began=1),
        Stage("Reading", 0.75, "9 rows", began=2),
        Stage("Brief", 0.5, began=9.9),
    ]
    assert status.Status.of(stages, 10) == ("Tuning: Reading", 25, "9 rows")
    assert status.Status.of(stages[3:], 10) == ("Working", None, "")


def test_the_plugin_is_told_each_stage_and_share_and_hears_from_silent_work(shown, monkeypatch):
    monkeypatch.setenv("GEOMOB_PROGRESS", "1")
    with working():
        for step in tracked("Counting", range(4)):
            if step == 0:
                shown("doing: Counting (")
            else:
                shown(f"progress: {25 * step}.0\n")
        monkeypatch.setattr(status, "_LONGEST_SILENCE", 0)
        shown("doing: Working (")
    assert "progress: 100\n" in shown("Done in")


def test_a_terminal_shows_the_stage_and_its_share(shown, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with working(), stage("Counting") as counting:
        counting.share = 0.4
        assert "Counting" in shown("40%")


def test_a_log_file_gets_no_progress(shown):
    with working(), stage("Counting"):
        time.sleep(0.05)
    assert shown("Done in").startswith("Done in")
