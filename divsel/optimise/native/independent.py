"""Are there `need` rows with no close pair among them? Branch and reduce, on bit sets.

Each row of a graph's `close` holds the rows that are close to it, itself among them. `alive` holds
the rows that are still in question.
"""

import numpy as np

from divsel.support.jit import inner, kernel

FOUND, NONE, PAUSED = range(3)
ONE = np.uint64(1)


def packed(marks: np.ndarray) -> np.ndarray:
    """Booleans as bit sets, along the last axis."""
    padding = [(0, 0)] * (marks.ndim - 1) + [(0, -marks.shape[-1] % 64)]
    return np.packbits(np.pad(marks, padding), axis=-1, bitorder="little").view("<u8")


def unpacked(bits: np.ndarray, count: int) -> np.ndarray:
    """Bit sets as booleans."""
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


@inner
def _count(word: np.uint64) -> int:
    """Its set bits. The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - ONE
        count += 1
    return count


@inner
def _lowest(word: np.uint64) -> int:
    return _count(~word & (word - ONE))


@inner
def _bit(row: int) -> np.uint64:
    return ONE << np.uint64(row & 63)


@inner
def _degree(close: np.ndarray, alive: np.ndarray, row: int) -> int:
    degree = 0
    for word in range(len(alive)):
        degree += _count(close[row, word] & alive[word])
    return degree


@kernel
def close_within(
    matrix: np.ndarray, offset: float, sign: float, reach: float, close: np.ndarray
) -> float:
    """Mark the distances, offset + sign · matrix, that are within reach. Returns the largest."""
    largest = 0.0
    for row in range(len(matrix)):
        for word in range(close.shape[1]):
            bits = np.uint64(0)
            for other in range(64 * word, min(64 * word + 64, len(matrix))):
                distance = offset + sign * matrix[row, other]
                bits |= np.uint64(distance <= reach) << np.uint64(other & 63)
                largest = max(largest, distance * (distance <= reach))
            close[row, word] = bits
    return largest


@kernel
def drop_dominated(close: np.ndarray, alive: np.ndarray, classes: np.ndarray) -> None:
    """Drop a row if a close one of its class is close to no more: that one can take its place."""
    own, words, has_changed = np.zeros_like(alive), np.zeros(len(alive), np.int64), True
    while has_changed:
        has_changed = False
        for row in range(len(close)):
            if not alive[row >> 6] & _bit(row):
                continue
            used = 0
            for word in range(len(alive)):
                own[word], words[used] = close[row, word] & alive[word], word
                used += own[word] != 0
            for place in range(used):
                word = words[place]
                left = own[word]
                while left:
                    other = 64 * word + _lowest(left)
                    left &= left - ONE
                    fits = 0
                    while fits < used and not own[words[fits]] & ~close[other, words[fits]]:
                        fits += 1
                    if fits == used and other != row and classes[other] == classes[row]:
                        alive[word] &= ~_bit(other)
                        own[word] &= ~_bit(other)
                        has_changed = True


@inner
def _is_unconfined(
    close: np.ndarray, alive: np.ndarray, row: int, near: np.ndarray, once: np.ndarray
) -> bool:
    """Xiao and Nagamochi's test that some largest set does without the row.

    Suppose that every one has it. A row that is close to just one member could replace that member,
    unless it is close to a further member. If only one row could be that, it joins. If none could,
    the supposition was false.
    """
    for word in range(len(alive)):
        near[word] = once[word] = 0
    joining = row
    while joining >= 0:
        for word in range(len(alive)):
            more = close[joining, word] & alive[word]
            once[word] = (once[word] & ~more) | (more & ~near[word])
            near[word] |= more
        once[joining >> 6] &= ~_bit(joining)
        joining = -1
        for word in range(len(alive)):
            left = once[word]
            while left:
                other, further, last = 64 * word + _lowest(left), 0, 0
                left &= left - ONE
                for place in range(len(alive)):
                    beyond = close[other, place] & alive[place] & ~near[place]
                    if beyond:
                        further, last = further + _count(beyond), 64 * place + _lowest(beyond)
                        if further > 1:
                            break
                if further == 0:
                    return True
                if further == 1:
                    joining = last
    return False


@kernel
def drop_unconfined(close: np.ndarray, alive: np.ndarray) -> None:
    """Drop rows that some largest set does without, until there are none."""
    near, once, has_changed = np.zeros_like(alive), np.zeros_like(alive), True
    while has_changed:
        has_changed = False
        for row in range(len(close)):
            if alive[row >> 6] & _bit(row) and _is_unconfined(close, alive, row, near, once):
                alive[row >> 6] &= ~_bit(row)
                has_changed = True


@inner
def _may_hold(
    close: np.ndarray, alive: np.ndarray, need: int, left: np.ndarray, joinable: np.ndarray
) -> bool:
    """Rows that are all close give one member at most. So it takes `need` such cliques to cover."""
    for word in range(len(alive)):
        left[word] = alive[word]
    for _ in range(need):
        is_empty = True
        for word in range(len(alive)):
            joinable[word] = left[word]
        for word in range(len(alive)):
            while joinable[word]:
                row, is_empty = 64 * word + _lowest(joinable[word]), False
                left[word] &= ~_bit(row)
                joinable[word] &= ~_bit(row)
                for later in range(word, len(alive)):
                    joinable[later] &= close[row, later]
        if is_empty:
            return False
    return True


@kernel
def branch(
    close: np.ndarray,
    alives: np.ndarray,
    takens: np.ndarray,
    depth: np.ndarray,
    need: int,
    nodes: int,
) -> int:
    """Go on with a stack of nodes, each with its rows in question and its rows taken.

    `depth` holds the stack's height. A set that is found is the top node's rows taken.
    """
    classes, scratch = np.zeros(len(close), np.int64), np.zeros((2, close.shape[1]), np.uint64)
    for _ in range(nodes):
        if depth[0] == 0:
            return NONE
        alive, taken, lacking = alives[depth[0] - 1], takens[depth[0] - 1], need
        for word in range(len(taken)):
            lacking -= _count(taken[word])
        loneliest, fewest = -1, len(close) + 1
        if _may_hold(close, alive, lacking, scratch[0], scratch[1]):
            drop_dominated(close, alive, classes)
            drop_unconfined(close, alive)
            for row in range(len(close)):
                degree = _degree(close, alive, row) if alive[row >> 6] & _bit(row) else 0
                if degree == 1:
                    alive[row >> 6] &= ~_bit(row)
                    taken[row >> 6] |= _bit(row)
                    lacking -= 1
                elif 0 < degree < fewest:
                    loneliest, fewest = row, degree
        if lacking <= 0:
            return FOUND
        if loneliest < 0 or not _may_hold(close, alive, lacking, scratch[0], scratch[1]):
            depth[0] -= 1
            continue
        # To take the loneliest row's most crowded neighbour settles much, and to drop it frees that
        # row. Either way the reductions can go on from there.
        chosen, most = loneliest, 0
        for row in range(len(close)):
            if alive[row >> 6] & close[loneliest, row >> 6] & _bit(row):
                degree = _degree(close, alive, row)
                if degree > most:
                    chosen, most = row, degree
        alive[chosen >> 6] &= ~_bit(chosen)
        for word in range(len(alive)):
            alives[depth[0], word], takens[depth[0], word] = alive[word], taken[word]
            alive[word] &= ~close[chosen, word]
        taken[chosen >> 6] |= _bit(chosen)
        depth[0] += 1
    return PAUSED
