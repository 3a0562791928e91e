import subprocess
import sys
from pathlib import Path

import pytest

import geomob
from geomob import resources

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="tests Linux's limits")
MB = 10**6
V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
V2 = "memory.max", "memory.current", "inactive_file"


@linux_only
@pytest.mark.parametrize(
    ("membership", "limited", "files"),
    [
        ("0::/", "", V2),
        ("0::/jobs/7/step", "jobs/7", V2),
        ("5:cpu,cpuacct:/\n4:memory:/docker/out-of-sight", "memory", V1),
        ("4:memory:/jobs/7\n0::/", "memory/jobs/7", V1),
    ],
)
def test_free_memory_is_what_a_container_has_left(monkeypatch, membership, limited, files):
    monkeypatch.setattr(resources, "_OWN_GROUPS", Path("membership"))
    monkeypatch.setattr(resources, "_GROUPS", Path("groups"))
    Path("membership").write_text(membership + "\n")
    Path("groups/jobs/7/step").mkdir(parents=True)
    Path("groups/jobs/7/step/memory.max").write_text("max\n")
    (group := Path("groups", limited)).mkdir(parents=True, exist_ok=True)
    limit, use, cache = files
    (group / limit).write_text(f"{100 * MB}\n")
    (group / use).write_text(f"{70 * MB}\n")
    (group / "memory.stat").write_text(f"anon {50 * MB}\n{cache} {20 * MB}\n")
    assert resources.free_memory() == 50 * MB
    with pytest.raises(geomob.TooLargeError):
        resources.require_memory(60 * MB, "This", "Ask for less.")


@linux_only
def test_free_memory_heeds_ulimit():
    code = f"""
import psutil
from geomob.resources import free_memory
me = psutil.Process()
me.rlimit(psutil.RLIMIT_AS, [me.memory_info().vms + {100 * MB}] * 2)
print(free_memory())
"""
    assert 90 * MB < int(subprocess.check_output([sys.executable, "-c", code])) <= 100 * MB


def test_cores_are_counted_within_joblibs_limits(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert (resources.worker_count(None), resources.worker_count(3)) == (1, 3)


def test_running_out_of_memory_gets_one_line(command, monkeypatch):
    monkeypatch.setattr(geomob, "simulate_to_files", lambda *_, **__: bytearray(2**62))
    done = command("simulate sample_data/tuscany.shp -o o.gpkg")
    assert (done.code, done.text.count("\n")) == (1, 0)
    assert "Memory ran out" in done.text


def test_reading_ahead_keeps_the_order_and_passes_errors_on():
    def items():
        yield from [0, None, 2]
        raise ValueError("unreadable")

    ahead = resources.read_ahead(items())
    assert [next(ahead) for _ in range(3)] == [0, None, 2]
    with pytest.raises(ValueError, match="unreadable"):
        next(ahead)


def test_nothing_is_read_ahead_for_whoever_takes_one_item():
    made = []
    ahead = resources.read_ahead(made.append(number) for number in range(5))
    next(ahead)
    ahead.close()
    assert made == [0]
