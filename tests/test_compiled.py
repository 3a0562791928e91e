import os
import subprocess
import sys
from pathlib import Path

import pandas as pd


def results(disable_jit):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("run_kernels.py"), "results.pickle"],
        env=os.environ | {"NUMBA_DISABLE_JIT": disable_jit},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "RuntimeWarning" not in done.stderr
    return pd.read_pickle("results.pickle")


def test_kernels_give_the_same_results_as_plain_python():
    plain, compiled = results(disable_jit="1"), results(disable_jit="0")
    for name, table in compiled.items():
        assert len(table), name
        pd.testing.assert_frame_equal(plain[name], table, rtol=1e-9, atol=1e-9, obj=name)


def test_a_kernel_is_compiled_again_when_a_number_that_it_imports_changes():
    Path("scaling.py").write_text(
        "from geomob.compiled import kernel\n"
        "from settings import FACTOR\n"
        "print(kernel(lambda x: FACTOR * x)(2))\n"
    )
    for factor in (3, 50):
        Path("settings.py").write_text(f"FACTOR = {factor}\n")
        assert int(subprocess.check_output([sys.executable, "scaling.py"])) == 2 * factor
