"""Are there `need` rows with no close pair among them? Branch and bound on bit sets.

Rows that are all close to each other can give one member at most. Splitting the candidates into
such classes bounds the set, and only rows beyond the first few classes need a branch. This is the
colouring bound for maximum cliques, on the complement graph.
"""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from divsel.support.jit import inner, kernel

FOUND, NONE, PAUSED = range(3)
ONE = np.uint64(1)


def independent_set(
    close: np.ndarray, need: int, run: Callable[[Any], Any], steps: int, tries: int | None
) -> tuple[bool, np.ndarray | None]:
    """Whether the question was decided, and the rows if there are any.

    `run` calls the kernel for `steps` at a time, at most `tries` times.
    """
    order = run(lambda: _most_compatible_first(close, need))
    if len(order) < need:
        return True, None
    n_words = -(-len(order) // 64)
    padded = np.zeros((len(order) + 1, 64 * n_words), dtype=bool)
    padded[:-1, : len(order)] = close[np.ix_(order, order)]
    padded[-1, : len(order)] = True
    bits = np.packbits(padded, axis=1, bitorder="little").view("<u8")
    candidates, branches = np.zeros((2, need + 1, n_words), np.uint64)
    candidates[0], chosen, place = bits[-1], np.zeros(need, np.int64), np.array([0, 1])
    for _ in count() if tries is None else range(tries):
        ending = run(lambda: _search(bits, candidates, branches, chosen, place, steps))
        if ending != PAUSED:
            return True, np.sort(order[chosen]) if ending == FOUND else None
    return False, None


def _most_compatible_first(close: np.ndarray, need: int) -> np.ndarray:
    """Peel off the row with most conflicts, again and again; drop those that fit no set."""
    conflicts, order = close.sum(axis=1), list[int]()
    for left in range(len(close), 0, -1):
        row = int(conflicts.argmax())
        if order or left - conflicts[row] >= need:
            order.append(row)
        conflicts -= close[row]
        conflicts[row] = -1
    return np.array(order[::-1], dtype=np.int64)


@inner
def _lowest(word: np.uint64) -> int:
    """The place of the lowest set bit. The compiler turns this count into one instruction."""
    below, place = ~word & (word - ONE), 0
    while below:
        below &= below - ONE
        place += 1
    return place


@kernel
def _search(
    close: np.ndarray,
    candidates: np.ndarray,
    branches: np.ndarray,
    chosen: np.ndarray,
    place: np.ndarray,
    steps: int,
) -> int:
    """Continue the search from `place`, which holds the depth and whether it was just entered."""
    need, n_words = len(chosen), close.shape[1]
    depth, entered = place[0], place[1]
    joinable = np.zeros(n_words, np.uint64)
    while steps > 0:
        if entered:
            if depth == need:
                return FOUND
            for word in range(n_words):
                branches[depth, word] = candidates[depth, word]
            for _ in range(need - depth - 1):
                for word in range(n_words):
                    joinable[word] = branches[depth, word]
                for word in range(n_words):
                    while joinable[word]:
                        bit = _lowest(joinable[word])
                        branches[depth, word] &= ~(ONE << np.uint64(bit))
                        for later in range(word, n_words):
                            joinable[later] &= close[64 * word + bit, later]
                        steps -= 1
        row, steps = -1, steps - 1
        for word in range(n_words):
            if branches[depth, word]:
                bit = _lowest(branches[depth, word])
                branches[depth, word] &= ~(ONE << np.uint64(bit))
                row = 64 * word + bit
                break
        if row < 0:
            depth, entered = depth - 1, 0
            if depth < 0:
                return NONE
            continue
        # Sets whose last branch row is this one: the rows still to be branched on stay out.
        chosen[depth] = row
        for word in range(n_words):
            left_out = close[row, word] | branches[depth, word]
            candidates[depth + 1, word] = candidates[depth, word] & ~left_out
        candidates[depth + 1, row // 64] &= ~(ONE << np.uint64(row % 64))
        depth, entered = depth + 1, 1
    place[0], place[1] = depth, entered
    return PAUSED
