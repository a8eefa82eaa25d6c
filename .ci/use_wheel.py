"""What a newcomer does first. .ci/wheel runs this where only the wheel and what it requires are installed."""

import subprocess
import sys
from pathlib import Path

import neatscope
from support import DATA, PATIENCE, refusal
from terminal import Terminal


def command(line):
    """The installed script, which must also exit."""
    subprocess.run(["neatscope", *line.split()], check=True, timeout=PATIENCE, stdout=subprocess.DEVNULL)


assert Path(neatscope.__file__).is_relative_to(sys.prefix)
command("run acrobot --generations 2 --population 16 --grid 3x3 --seed 1 --workers 2 --out first --headless")
command("verify first --episodes 2 --workers 2")
for suffix in ("json", "py", "svg"):
    command(f"export first --best --out best.{suffix}")
    assert Path(f"best.{suffix}").stat().st_size
assert "pip install" in refusal("import", DATA / "imports" / "layers-script.onnx", "--out", "net.json")
with Terminal("watch", "first") as terminal:
    terminal.expect("finished")
    terminal.send(b"q")
    assert terminal.process.wait(PATIENCE) == 0
print("The wheel runs, verifies, exports and opens a run.")
