"""The manual's examples are run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import neatscope
from neatscope.search.paper import PaperSearch
from neatscope.search.tuned.search import TunedSearch
from neatscope.studies.definition import define_study
from support import ROOT, cli, cli_json

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_script(source):
    Path("script.py").write_text(source)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_python_examples_run_as_one_plain_script():
    assert "episodes)" in run_script("\n".join(blocks("python.md", "python")))


def test_neat_python_scores_an_exported_elite_exactly_as_neatscope_does(stored):
    cli("export", "paper", "--best", "--out", "walker.json")
    (scored,) = cli_json("score", "walker.json", "--task=walker", "--episodes=1", "--engine=gymnasium")
    assert float(run_script(blocks("formats.md", "python")[0] + "print(float(total))")) == scored["returns"][0]


@pytest.mark.parametrize("page", ["commands.md", "own-tasks.md", "studies.md"])
def test_the_commands_run(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert (program, bool(cli(*arguments).stdout)) == ("neatscope", True)


def test_the_examples_of_modularity_run(sessions):
    sessions.mkdir()
    (sessions / "examples").symlink_to(ROOT / "sessions" / "examples")
    test_the_commands_run("modularity.md")
    assert "dependent" in run_script(blocks("modularity.md", "python")[0])


def test_the_fitness_functions_run():
    problems, script = blocks("functions.md", "python")
    Path("problems.py").write_text(problems)
    test_the_commands_run("functions.md")
    run_script(script)
    assert neatscope.open_run("xor").best().reward >= 3.99


@pytest.mark.parametrize("method", [PaperSearch, TunedSearch])
def test_each_option_is_documented_with_its_default(method):
    page = (ROOT / "docs" / "methods.md").read_text()
    for name, field in method.Options.model_fields.items():
        assert f"| `{name}` | {field.default:g} | {field.description} |" in page


def test_the_example_study_is_valid():
    Path("study.toml").write_text(blocks("studies.md", "toml")[0])
    assert list(define_study("study.toml", {})[1]["conditions"]) == ["plain", "rewarded"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
