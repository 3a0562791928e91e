"""A binary heap for kernels: the first rows of an array, each a key and an item."""

from geomob.compiled import Ints, inlined


@inlined
def push(heap: Ints, size: int, key: int, item: int) -> int:
    """Add an item, and return the new size."""
    at = size
    while at > 0 and heap[(at - 1) >> 1, 0] > key:
        parent = (at - 1) >> 1
        heap[at, 0], heap[at, 1] = heap[parent, 0], heap[parent, 1]
        at = parent
    heap[at, 0], heap[at, 1] = key, item
    return size + 1


@inlined
def pop(heap: Ints, size: int) -> tuple[int, int, int]:
    """Take out the least key. Return it, its item and the new size."""
    least, its_item, size = heap[0, 0], heap[0, 1], size - 1
    key, item = heap[size, 0], heap[size, 1]
    at, child = 0, 1
    while child < size:
        child += heap[child + 1, 0] < heap[child, 0]
        if heap[child, 0] >= key:
            break
        heap[at, 0], heap[at, 1] = heap[child, 0], heap[child, 1]
        at, child = child, 2 * child + 1
    heap[at, 0], heap[at, 1] = key, item
    return least, its_item, size
