"""The cache of compiled code, in processes of their own."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import neatscope

COMPILE = """
import numpy as np
from neatscope.engines.compiled.cache import cache_folder
from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.simulator import PORT, find_simulator
from neatscope.engines.compiled.stepper import Stepper
stepper = Stepper(find_simulator("acrobot"), {}, allocate(PORT))
stepper.step(np.array([True]))
assert stepper.ports["reward"][0] == -1
print(cache_folder())
"""
LOCATE = "from neatscope.engines.compiled.cache import cache_folder; print(cache_folder())"


def python(code, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": Path("cache").resolve(), **variables}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return Path(done.stdout.strip())


def test_a_file_that_was_cut_short_is_compiled_again_and_mended():
    folder = python(COMPILE)
    for suffix in ("nbc", "nbi"):
        (file,) = folder.glob(f"*/*.{suffix}")
        size = file.stat().st_size
        file.write_bytes(file.read_bytes()[: size // 2])
        python(COMPILE)
        assert file.stat().st_size > 0.9 * size


def test_it_compiles_without_a_writable_folder():
    Path("cache").write_text("a file, under which not even root can write")
    assert python(COMPILE) == Path("None")


def test_folders_of_earlier_code_and_long_unused_ones_are_pruned_and_other_cpus_keep_theirs():
    package = shutil.copytree(Path(neatscope.__file__).parent, "neatscope")  # `python -c` imports this copy
    first, other_cpu, unused = (python(LOCATE, NUMBA_CPU_NAME=name) for name in ("generic", "haswell", "znver2"))
    unrelated = first.with_name("someone-else's")
    unrelated.mkdir()
    for folder in (unused, unrelated):
        os.utime(folder, (0, time.time() - 40 * 24 * 3600))
    with Path(package, "engines/compiled/physics/layout.py").open("a") as source:
        source.write("# a new release\n")
    second = python(LOCATE, NUMBA_CPU_NAME="generic")
    assert len({first, other_cpu, unused, second}) == 4
    assert set(second.parent.iterdir()) == {second, other_cpu, unrelated}
