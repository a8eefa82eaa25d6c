"""The explorer in real terminals, and when they fail."""

import re

import psutil
import pytest

import neatscope
from support import generation_of, wait_for, wait_until_gone
from terminal import Terminal


@pytest.mark.parametrize("controlling", [True, False], ids=["with SIGHUP", "without"])
def test_when_the_terminal_goes_the_explorer_exits_and_the_run_goes_on(sessions, controlling):
    path = sessions / "far.db"
    with Terminal("run", "acrobot", "--out", "far", controlling=controlling) as terminal:
        terminal.expect("champion")
        terminal.send(b"3")
        terminal.expect("live Q")
        wait_for(lambda: len(psutil.Process(terminal.process.pid).children()) > 3)
        family = [psutil.Process(terminal.process.pid), *psutil.Process(terminal.process.pid).children()]
        explorer = [member for member in family if "neatscope.runs" not in member.cmdline()]
        terminal.hang_up()
        wait_until_gone(explorer)
    left_at = generation_of(path)
    wait_for(lambda: generation_of(path) > left_at)
    with Terminal("watch") as terminal:
        terminal.expect("running")
        terminal.send(b"s")
        terminal.expect("stopped")
    assert neatscope.Run(path).status().state == "stopped"


def test_it_says_when_the_simulator_is_compiling(tmp_path):
    with Terminal("run", "acrobot", "--generations=1", env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")}) as terminal:
        terminal.expect("compiling the simulator")
        terminal.expect("finished")


def test_an_old_style_mouse_report_is_survived_and_a_finished_run_is_silent(stored):
    with Terminal("watch", "paper", size=(200, 60)) as terminal:
        terminal.expect("senses")
        terminal.send(b"\x1b[M#\xc8\x30")
        terminal.settle(1.5)
        assert terminal.read_for(3.5) == b""
        terminal.send(b"?")
        terminal.expect("Each cell holds")


@pytest.mark.parametrize(
    ("flags", "env", "wanted", "unwanted"),
    [
        ([], {"COLORTERM": "truecolor"}, rb"48;2;\d+", rb"48;5;"),
        ([], {}, rb"48;5;\d+", rb"[34]8;2;"),
        ([], {"TERM": "screen"}, "▓".encode(), rb"[34]8;[25];"),
        ([], {"NO_COLOR": "1"}, "▓".encode(), rb"[\[;](3[0-8]|4[0-8]|9[0-7])[;m]"),
        (["--ascii"], {}, rb"\*\*", rb"[\x80-\xff]"),
    ],
    ids=["true colour", "256", "16", "NO_COLOR", "ascii"],
)
def test_a_terminal_gets_only_what_it_can_show(stored, flags, env, wanted, unwanted):
    with Terminal("watch", "paper", *flags, env=env) as terminal:
        terminal.expect("champion")
        seen = terminal.output
        tour = [(b"1", "generations"), (b"3", "Ancestry"), (b"4", "return"), (b"?", "Help"), (b"?e", "Cancel")]
        for keys, words in tour:
            terminal.send(keys)
            terminal.expect(words)
            seen += terminal.output + terminal.read_for(0.2)
    text = re.sub(rb"\x1b\[\d+;\d+H", b"", seen)
    assert re.search(wanted, text)
    assert not re.findall(unwanted, text)


def test_keys_that_arrive_together_act_in_order(stored):
    with Terminal("watch", "paper") as terminal:
        terminal.expect("champion")
        terminal.send(b"1\rm")
        terminal.expect("It hears from")
        terminal.send(b"x999\x15202\r")  # with Ctrl-U, into a form that is not open yet
        wait_for(lambda: terminal.read_some(0.1) is None or generation_of(stored / "paper.db") == 202)
    assert neatscope.open_run("paper").settings["generations"] == 202
