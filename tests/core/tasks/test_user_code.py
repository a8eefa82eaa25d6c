"""A score always comes from the code that its run names, whatever else this process has imported."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import neatscope
from neatscope import NeatscopeError
from support import DATA, cli, cli_json

TINY = {"inputs": 1, "outputs": 1, "method": "neat", "population": 4, "generations": 1, "workers": 1}


def project(folder, prize):
    Path(folder, "rules").mkdir(parents=True, exist_ok=True)
    Path(folder, "rules", "__init__.py").write_text(f"PRIZE = {prize}\n")
    Path(folder, "quiz.py").write_text("import rules\ndef fitness(net, seed):\n    return rules.PRIZE\n")
    return Path(folder).absolute()


@pytest.mark.parametrize("place", ["quiz.py", "quiz"])
def test_two_projects_may_use_the_same_names(place):
    runs = [neatscope.run(f"{place}:fitness", code_folder=project(f"p{prize}", prize), **TINY) for prize in (1, 2)]
    assert [neatscope.verify(run, workers=1).best for run in (*runs, *runs)] == [1, 2, 1, 2]


def test_an_edit_is_taken_up_by_the_next_run_of_the_same_process():
    runs = [neatscope.run("quiz.py:fitness", code_folder=project("p", prize), **TINY) for prize in (1, 2)]
    assert [run.best().reward for run in runs] == [1, 2]
    assert runs[0].fingerprint != runs[1].fingerprint
    with pytest.raises(NeatscopeError, match="has changed"):
        neatscope.verify(runs[0])


def test_what_is_bound_into_a_function_tells_it_apart_and_its_own_state_does_not():
    class Counting:
        def __init__(self, target):
            self.target, self.calls = target, 0

        def __call__(self, net):
            self.calls += 1
            return self.target

    def closure(target):
        return lambda net: target

    for make in (Counting, closure, lambda target: partial(lambda net, target: target, target=target)):
        first, same, other = (neatscope.run(make(target), **TINY) for target in (0.1, 0.1, 0.9))
        assert first.fingerprint == same.fingerprint != other.fingerprint
        assert neatscope.resume(first, generations=2).best().reward == 0.1


def test_a_later_process_of_a_script_resumes_only_with_the_same_partial():
    Path("sweep.py").write_text(
        "import functools, sys, neatscope\n"
        "def aim(net, target): return -abs(net.activate([1])[0] - target)\n"
        "fitness = functools.partial(aim, target=float(sys.argv[2]))\n"
        f"if sys.argv[1] == 'run': neatscope.run(fitness, out='sweep', **{TINY})\n"
        "else: neatscope.resume('sweep', generations=2)\n"
    )
    steps = [("run", "0.1"), ("resume", "0.9"), ("resume", "0.1")]
    done = [subprocess.run([sys.executable, "sweep.py", *step], capture_output=True, text=True) for step in steps]
    assert [one.returncode for one in done] == [0, 1, 0]
    assert "give it again unchanged" in done[1].stderr


def test_an_environment_s_arguments_are_kept_unless_others_are_given():
    task, small = f"{DATA}/user_code.py:Reach-v0", {"population": 4, "generations": 1, "method": "neat", "workers": 1}
    run = neatscope.run(task, env_args={"goal": 100, "discrete": True}, **small, out="far")
    assert neatscope.run(like=run, env_args={"goal": 5}).task.env_args == {"goal": 5, "discrete": True}
    cli("export", "far", "--out", "best.json")
    (scored,) = cli_json("score", "best.json", "--task", task, "--episodes=20", "--workers=1")
    assert sum(scored["returns"]) / 20 == pytest.approx(run.best().held_out.reward)
