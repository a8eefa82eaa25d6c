"""The examples of docs/scripts.md and docs/importing.md are run as they stand."""

import gzip
import pickle
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from support import DATA, ROOT, cli

IMPORTS = DATA / "imports"


def run_examples(page):
    for language, text in re.findall(r"```(python|sh)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
            continue
        for program, *arguments in map(shlex.split, text.splitlines()):
            assert (program, bool(cli(*arguments).stdout)) == ("neatscope", True)


def test_watching_a_script():
    text = (IMPORTS / "config").read_text()
    Path("config").write_text(text.replace("inputs = 4", "inputs = 2").replace("outputs = 2", "outputs = 1"))
    run_examples("scripts.md")
    assert "a xor b" in Path("winner.svg").read_text()


def test_importing():
    shutil.copy(IMPORTS / "config", "config")
    shutil.copy(IMPORTS / "checkpoint-0.92-19", "checkpoint-20")
    shutil.copy(IMPORTS / "ppo-box-dynamo.onnx", "policy.onnx")
    with gzip.open("checkpoint-20") as file:
        _, _, population, *_ = pickle.load(file)
    Path("winner.pkl").write_bytes(pickle.dumps(population[min(population)]))
    run_examples("importing.md")
    assert Path("winner.onnx").exists()
