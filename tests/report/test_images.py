from concurrent.futures import BrokenExecutor, Executor, Future

from geomob.report import images
from geomob.report.images import Picture, painted, second_painter

PICTURES = [Picture(lambda ax, n=n: ax.set_title(f"$r_{n}$"), wide=n == 4) for n in range(5)]


class Killed(Executor):
    def submit(self, *_):
        lost = Future()
        lost.set_exception(BrokenExecutor())
        return lost


def test_a_second_process_paints_the_same_images_in_order(monkeypatch):
    monkeypatch.setattr(images, "_LEAST_FREE_BYTES", 0)
    with second_painter(workers=2) as painter:
        shared = painted(PICTURES, painter)
    assert painter is not None and shared == painted(PICTURES)
    assert len(set(shared)) == 5


def test_the_pictures_of_a_killed_process_are_painted_here():
    assert painted(PICTURES[:2], Killed()) == painted(PICTURES[:2])


def test_one_worker_or_little_memory_starts_no_process(monkeypatch):
    with second_painter(workers=1) as painter:
        assert painter is None
    monkeypatch.setattr(images, "free_memory", lambda: 10**9)
    with second_painter(workers=2) as painter:
        assert painter is None
