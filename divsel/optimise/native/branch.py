"""The sum over pairs: a convex bound and probing, which presolve uses too, and branching.

The problem is min yᵀΣy + cᵀy over whole numbers with Σy = total and A y ≤ b. With a diagonal shift
d that leaves Σ − D convex along the size constraint, it is relaxed to

    yᵀ(Σ − D)y + cᵀy + Σ d_i · (the convex hull of y_i² on whole numbers).

Pairwise descent minimises that, with an augmented Lagrangian for the rows. The bound comes from
the gradient and the multipliers, so it is true wherever the descent stops.
"""

from typing import NamedTuple

import numpy as np

from divsel.support.jit import NO, inner, kernel, vectorised

# A node's state has one array for each of these. RISE and FALL are the slopes of the shift's term
# above and below y; they are infinite at a limit. EXCESS and PRICE have an entry for each row.
Y, LOW, HIGH, SLOPE, RISE, FALL, EXCESS, PRICE = range(8)
PENALTY = 2.0
MAX_DEPTH = 120
SIGN_BIT = np.iinfo(np.int64).min


class Form(NamedTuple):
    """The problem above, with A both by column and by row."""

    matrix: np.ndarray
    shift: np.ndarray
    linear: np.ndarray
    column_starts: np.ndarray
    column_rows: np.ndarray
    column_weights: np.ndarray
    row_starts: np.ndarray
    row_columns: np.ndarray
    row_weights: np.ndarray
    limits: np.ndarray


@inner
def _key(priority: float, i: int, index_bits: int) -> int:
    """A whole number that sorts as the priority does, with `i` in place of its last few digits.

    The largest key then names the best variable. Unlike a search for the largest priority, that
    compiles to vector instructions.
    """
    bits = np.float64(priority).view(np.int64)
    return int((~bits ^ SIGN_BIT if bits < 0 else bits) & ~index_bits) | i


@inner
def _index_bits(n: int) -> int:
    """The fewest last bits that hold any index below n, as a mask."""
    mask = 1
    while mask < n:
        mask += mask + 1
    return mask


@inner
def _reprice(form: Form, node: np.ndarray, row: int, price: float) -> None:
    """Set a row's price, whose positive part is its multiplier."""
    change = max(price, 0.0) - max(node[PRICE, row], 0.0)
    node[PRICE, row] = price
    if change != 0:
        for entry in range(form.row_starts[row], form.row_starts[row + 1]):
            node[SLOPE, form.row_columns[entry]] += change * form.row_weights[entry]


@inner
def _move(form: Form, node: np.ndarray, i: int, y: float) -> None:
    """Set y_i, or only refresh its slopes after a change of its limits."""
    step, shift, matrix = y - node[Y, i], form.shift[i], form.matrix
    node[Y, i] = y
    if step != 0:
        for j in range(len(matrix)):
            node[SLOPE, j] += 2 * step * matrix[i, j]
        node[SLOPE, i] -= 2 * step * shift
        for entry in range(form.column_starts[i], form.column_starts[i + 1]):
            row, change = form.column_rows[entry], step * form.column_weights[entry]
            node[EXCESS, row] += change
            _reprice(form, node, row, node[PRICE, row] + PENALTY * change)
    chord = node[LOW, i] + node[HIGH, i]
    rise, fall = (2 * np.floor(y) + 1, 2 * np.ceil(y) - 1) if shift > 0 else (chord, chord)
    node[RISE, i] = shift * rise if y < node[HIGH, i] else np.inf
    node[FALL, i] = shift * fall if y > node[LOW, i] else -np.inf


@inner
def _limit(form: Form, node: np.ndarray, i: int, low: float, high: float) -> None:
    node[LOW, i], node[HIGH, i] = low, high
    _move(form, node, i, min(max(node[Y, i], low), high))


@vectorised
def _assess(form: Form, node: np.ndarray, total: float, dual: float) -> tuple[float, float, float]:
    """The Lagrangian at y, its duality gap, and how far the rows are from being met.

    `dual` is the multiplier of the size constraint.
    """
    value, gap, infeasibility = dual * total, 0.0, 0.0
    for i in range(len(form.shift)):
        y, low, high, slope = node[Y, i], node[LOW, i], node[HIGH, i], node[SLOPE, i]
        low, high = (np.floor(y), np.floor(y) + 1) if form.shift[i] > 0 else (low, high)
        value += y * (0.5 * (slope + form.linear[i]) - dual)
        value += form.shift[i] * ((low + high) * y - low * high)
        gap += max(dual - slope - node[RISE, i], 0.0) * (node[HIGH, i] - y)
        gap += max(slope + node[FALL, i] - dual, 0.0) * (y - node[LOW, i])
    for row in range(len(form.limits)):
        multiplier, excess = max(node[PRICE, row], 0.0), node[EXCESS, row]
        value += 0.5 * multiplier * (excess - form.limits[row])
        infeasibility += multiplier * abs(excess) + PENALTY * max(excess, 0.0) ** 2
    return value, gap, infeasibility


@inner
def _row_curvature(form: Form, node: np.ndarray, i: int, j: int) -> float:
    """What the rows that bind, or nearly, add to the curvature along e_i − e_j."""
    rows, weights, curvature = form.column_rows, form.column_weights, 0.0
    a, b = form.column_starts[i], form.column_starts[j]
    a_end, b_end = form.column_starts[i + 1], form.column_starts[j + 1]
    while a < a_end or b < b_end:
        row = rows[a] if b == b_end or (a < a_end and rows[a] <= rows[b]) else rows[b]
        difference = 0.0
        if a < a_end and rows[a] == row:
            difference += weights[a]
            a += 1
        if b < b_end and rows[b] == row:
            difference -= weights[b]
            b += 1
        if node[PRICE, row] + PENALTY * max(difference, 0.0) > 0:
            curvature += PENALTY * difference**2
    return curvature


@inner
def _relax(
    form: Form, node: np.ndarray, total: float, cutoff: float, accuracy: float
) -> tuple[float, float, int]:
    """Descend until the bound reaches `cutoff`, or its gap is `accuracy` of the way there.

    Returns the bound, the size constraint's multiplier, and the number of passes over the rows.
    """
    matrix, shift, n = form.matrix, form.shift, len(form.shift)
    missing, passes, checks, mask = total, 0, 0, _index_bits(n)
    for i in range(n):
        missing -= node[Y, i]
    while True:
        passes += 1
        up, down = ~SIGN_BIT, SIGN_BIT
        for i in range(n):
            up = min(up, _key(node[SLOPE, i] + node[RISE, i], i, mask))
            down = max(down, _key(node[SLOPE, i] + node[FALL, i], i, mask))
        up, down = up & mask, down & mask
        cheapest, costliest = node[SLOPE, up] + node[RISE, up], node[SLOPE, down] + node[FALL, down]
        can_rise, can_fall = cheapest < np.inf, costliest > -np.inf
        if abs(missing) > 1e-9:
            i = up if missing > 0 else down
            if not (can_rise if missing > 0 else can_fall):
                return np.inf, 0.0, passes
            y = node[Y, i]
            moved = min(max(y + missing, np.ceil(y) - 1), np.floor(y) + 1)
            _move(form, node, i, moved)
            missing -= moved - y
            continue
        stuck = costliest - cheapest < 1e-12
        if stuck or checks % 4 == 0:
            dual = (cheapest if can_rise else costliest) + (costliest if can_fall else cheapest)
            dual = dual / 2 if can_rise or can_fall else 0.0
            value, gap, infeasibility = _assess(form, node, total, dual)
            if (
                value - gap >= cutoff
                or gap + infeasibility <= accuracy * (cutoff - value)
                or (stuck and infeasibility < 1e-12)
                or checks > 400 + 20 * n
            ):
                return value - gap, dual, passes
            if stuck or gap < infeasibility:
                for row in range(len(form.limits)):
                    multiplier = max(node[PRICE, row], 0.0)
                    _reprice(form, node, row, multiplier + PENALTY * node[EXCESS, row])
                checks += 1
                continue
        checks += 1
        own, down = 2 - shift[up], SIGN_BIT
        for j in range(n):  # the partner with which a step gains most
            drop = node[SLOPE, j] + node[FALL, j] - cheapest
            gain = drop * abs(drop) / max(own - shift[j] - 2 * matrix[up, j], 1e-9)
            down = max(down, _key(gain, j, mask))
        down &= mask
        curvature = 2 * max(own - shift[down] - 2 * matrix[up, down], 1e-9)
        curvature += _row_curvature(form, node, up, down)
        ceiling, floor = np.floor(node[Y, up]) + 1, np.ceil(node[Y, down]) - 1
        step = (node[SLOPE, down] + node[FALL, down] - cheapest) / curvature
        step = min(step, ceiling - node[Y, up], node[Y, down] - floor)
        _move(
            form, node, up, ceiling if ceiling - node[Y, up] - step < 1e-13 else node[Y, up] + step
        )
        _move(
            form,
            node,
            down,
            floor if node[Y, down] - floor - step < 1e-13 else node[Y, down] - step,
        )


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for line in range(source.shape[0]):
        for i in range(source.shape[1]):
            target[line, i] = source[line, i]


@inner
def _tighten(form: Form, node: np.ndarray, dual: float, room: float) -> None:
    """Close each direction in which one step costs more than the `room` below the cutoff."""
    for i in range(len(form.shift)):
        y = node[Y, i]
        if node[LOW, i] < node[HIGH, i] and y == np.floor(y):
            low = y if dual - node[SLOPE, i] - node[FALL, i] >= room else node[LOW, i]
            high = y if node[SLOPE, i] + node[RISE, i] - dual >= room else node[HIGH, i]
            if low > node[LOW, i] or high < node[HIGH, i]:
                _limit(form, node, i, low, high)


@inner
def _whole_value(form: Form, node: np.ndarray) -> float:
    """The true objective if y is whole and meets the rows; otherwise infinity."""
    n, value = len(form.shift), 0.0
    for i in range(n):
        if abs(node[Y, i] - np.rint(node[Y, i])) > 1e-7:
            return np.inf
    for row in range(len(form.limits)):
        excess = -form.limits[row]
        for entry in range(form.row_starts[row], form.row_starts[row + 1]):
            excess += form.row_weights[entry] * np.rint(node[Y, form.row_columns[entry]])
        if excess > 0:
            return np.inf
    for i in range(n):
        if node[Y, i] > 0.5:
            crowding = form.linear[i]
            for j in range(n):
                crowding += form.matrix[i, j] * np.rint(node[Y, j])
            value += np.rint(node[Y, i]) * crowding
    return value


@inner
def _pick(form: Form, node: np.ndarray, dual: float, tried: np.ndarray, surest: bool) -> int:
    """The open variable whose value is surest, or least sure; −1 if there is none.

    A move away from y costs about its slope, and its curvature times the square of its length.
    """
    pick, best = -1, -np.inf
    for i in range(len(form.shift)):
        if node[LOW, i] < node[HIGH, i] and not (surest and tried[i]):
            slope, near = node[SLOPE, i], abs(node[Y, i] - np.rint(node[Y, i]))
            cost = max(min(slope + node[RISE, i] - dual, dual - slope - node[FALL, i]), 0.0)
            curvature = (1 - form.shift[i]) * (1 - near)
            priority = cost + curvature * (1 - near) if surest else curvature * near - cost
            if priority > best:
                pick, best = i, priority
    return pick


@kernel
def explore(
    form: Form,
    root: np.ndarray,
    total: float,
    cutoff: float,
    margin: float,
    passes: int,
    best: np.ndarray,
    most_misses: int,
    branching: bool,
) -> tuple[float, bool, int]:
    """Look for points below `cutoff`, for about `passes` passes; with 0, only relax the root.

    It first probes: it tries one variable at a time at the root, until `most_misses` in a row
    could not be fixed. Without `branching`, it then stops.
    Each point found goes into `best`, and lowers the cutoff to its value less `margin`. The root
    keeps what was fixed there. Returns a bound on the points not yet ruled out (infinity if there
    are none), whether a point was found, and the passes that are left.
    """
    n, found = len(form.shift), False
    for i in range(n):
        _move(form, root, i, root[Y, i])
    root_bound, dual, _used = _relax(form, root, total, cutoff, 0.01)
    if passes == 0 or root_bound >= cutoff:
        return (np.inf if root_bound >= cutoff else root_bound), found, passes
    stack, tried = np.empty((MAX_DEPTH + 2, root.shape[0], root.shape[1])), np.zeros(n, np.bool_)
    _copy(root, stack[0])
    depth, misses, at_root = 0, 0, True
    while depth >= 0:
        node, child = stack[depth], stack[depth + 1]
        bound, dual, spent = _relax(form, node, total, cutoff, 0.1)
        passes -= spent + 3
        if bound < cutoff:
            value = _whole_value(form, node)
            if value < cutoff:
                cutoff, found = value - margin, True
                for i in range(n):
                    best[i] = np.rint(node[Y, i])
            _tighten(form, node, dual, cutoff - bound)
        i = _pick(form, node, dual, tried, misses < most_misses and at_root)
        if at_root:
            _copy(node, root)
            root_bound = max(root_bound, bound)
        if bound >= cutoff or (i < 0 and _pick(form, node, dual, tried, NO) < 0):
            depth -= 1
            continue
        if passes < 0 or depth == MAX_DEPTH or (misses >= most_misses and not branching):
            return root_bound, found, passes
        if i < 0:
            misses = most_misses
            continue
        # Split between `cut` and the next whole number, with the side that holds y in the child.
        low, high, y = node[LOW, i], node[HIGH, i], node[Y, i]
        cut = min(np.floor(y), high - 1)
        near_is_low = y < cut + 0.5
        _copy(node, child)
        if at_root and misses < most_misses:
            _limit(form, child, i, cut + 1 if near_is_low else low, high if near_is_low else cut)
            bound, dual, spent = _relax(form, child, total, cutoff, 0.7)
            passes -= spent
            if bound >= cutoff:
                _limit(form, node, i, low if near_is_low else cut + 1, cut if near_is_low else high)
                misses = 0
            else:
                tried[i], misses = True, misses + 1
        else:
            _limit(form, child, i, low if near_is_low else cut + 1, cut if near_is_low else high)
            _limit(form, node, i, cut + 1 if near_is_low else low, high if near_is_low else cut)
            depth, at_root = depth + 1, False
    return np.inf, found, passes


def relax(form: Form, root: np.ndarray, total: float, cutoff: float) -> float:
    """The root's bound with no probing, or infinity if it reaches the cutoff."""
    return explore(form, root, total, cutoff, 0.0, 0, np.empty(0, np.int64), 0, False)[0]


def reshift(form: Form, root: np.ndarray, shift: np.ndarray) -> None:
    """Change the form's shift in place, and keep the root's slopes true."""
    n = len(shift)
    root[SLOPE, :n] += 2 * (form.shift - shift) * root[Y, :n]
    form.shift[:] = shift
