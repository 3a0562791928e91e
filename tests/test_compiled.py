import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import run_kernels


def test_kernels_give_the_same_results_as_plain_python():
    done = subprocess.run(
        [sys.executable, run_kernels.__file__, "results.pickle"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "RuntimeWarning" not in done.stderr
    plain = pd.read_pickle("results.pickle")
    for name, table in run_kernels.results().items():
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
