"""The options of a selection. Signatures, docstrings and the command's flags follow from here.

This loads nothing slow, so that `divsel --help` stays quick.
"""

from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from fractions import Fraction
from functools import partial
from inspect import Parameter, signature
from typing import Any, NamedTuple

from divsel.data import checks
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Keyword, Text, spell

MAX_SIZE = 100_000
MAX_WELLS_COMPARED = 8_000
"""A plate is chosen among about 2.3 rows a well, whose similarities must fit in one matrix."""


class Flag(NamedTuple):
    """How the command takes an option. Its name is the option's, with hyphens."""

    metavar: str | None = None
    reads: Callable[[str], Any] = str
    repeats: bool = False


def option(
    default: Any,
    about: Text,
    flag: Flag | None = None,
    *,
    check: Callable[[Any, Keyword], Any] | None = None,
    choices: tuple[str, ...] | None = None,
) -> Any:
    """A field that users set. `check` gets its value and name, and returns the value to keep."""
    facts = {"about": about, "flag": flag, "check": check, "choices": choices}
    return field(default=default, metadata=facts)


def check_fields(options: Any) -> None:
    """Check each field that `option` declared, and keep the value that its check returns."""
    for each in fields(options):
        value, facts = getattr(options, each.name), each.metadata
        if not facts or (value is None and each.default is None):
            continue
        if facts["choices"]:
            checks.choice(value, Keyword(each.name), facts["choices"])
        if facts["check"]:
            object.__setattr__(options, each.name, facts["check"](value, Keyword(each.name)))


def _cores(value: Any, name: Keyword) -> int:
    if checks.whole(value, name, -1024) == 0:
        raise InputError(t"{name} must not be 0: give a number of cores, or None for all")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `divsel.select`."""

    fdr: float = option(
        None,
        t"The largest expected share of bad picks. Give it, {OPTION.size}, or both.",
        Flag("A"),
    )
    size: int | None = option(
        None,
        t"Fill a plate of exactly this many. With {OPTION.fdr}: this many or none.",
        Flag("N", int),
        check=partial(checks.whole, low=1, high=MAX_SIZE),
    )
    min_yield: float = option(
        0.9,
        t"With {OPTION.size} alone: the share of the best plate's expected hits to keep.",
        Flag("X", float),
        check=partial(checks.real, low=0, high=1),
    )
    confidence: float | None = option(
        None,
        t"Of the certified good picks; for a plate, 0.9 by default. With {OPTION.fdr}, this very "
        t"list then keeps that share with this confidence.",
        Flag("C"),
        check=lambda value, name: float(checks.rate(value, name)),
    )
    assume_random: bool = option(
        False,
        "Take the measured rows for a random sample, though the tables plainly differ.",
        Flag(),
        check=checks.yes_or_no,
    )
    good_above: Any = option(
        None, "An outcome is good strictly above this. For several, {column: threshold}."
    )
    good_below: Any = option(None, "The same, strictly below. Boolean outcomes need neither.")
    missing: str | None = option(
        None,
        "A missing or undecided outcome counts as bad (always safe), or its row is dropped.",
        Flag(),
        choices=("bad", "drop"),
    )
    best: str | None = option(
        None,
        t"Which predictions rank first: by default low with {OPTION.good_below}, otherwise high.",
        Flag(),
        choices=("high", "low"),
    )
    objective: Any = option(None, "Such as Sharpe or Coverage. None gives the largest set.")
    constraints: Any = option((), "A list of such as Quota, Budget and Apart.")
    min_size: int | None = option(
        None, "The smallest size of a set that is not empty.", Flag("N", int)
    )
    max_size: int | None = option(None, "The largest size.", Flag("N", int))
    include: Any = option((), "IDs of candidates (or else positions) that must be in the set.")
    exclude: Any = option((), "IDs of candidates that must not be.")
    owned: Any = option(
        None, "The z of items that you have already, and want the set to be unlike."
    )
    order: str = option(
        "auto",
        "Who leaves the pool first. Auto is diverse where the objective allows, else prediction.",
        Flag(),
        choices=("auto", "diverse", "prediction", "balanced"),
    )
    forecast: str = option(
        "informed",
        "How the stopping rule guesses where the bad rows are. The paper's is exchangeable.",
        Flag(),
        choices=("informed", "exchangeable"),
    )
    rewards: str = option(
        "fast",
        "Exact proves the optimum of every step in every draw. It is for small inputs.",
        Flag(),
        choices=("fast", "exact"),
    )
    draws: int | None = option(
        None,
        "Labellings drawn for each reward.",
        Flag("N", int),
        check=partial(checks.whole, low=1, high=1_000_000),
    )
    size_bonus: float = option(
        0.01,
        "The share of diversity that the rule gives up to keep every candidate. The paper's is 0.",
        Flag("X", float),
        check=partial(checks.real, low=0),
    )
    solver: Any = option(
        "auto",
        "Who proves the best set: auto, native, or a MILP solver such as highs.",
        Flag("NAME"),
    )
    presolve: bool = option(
        True,
        "Without presolve, the solver gets every row and the proof is all its own.",
        Flag(),
        check=checks.yes_or_no,
    )
    time_limit: float | None = option(
        30.0,
        "Seconds for the final solve. Past it, the best set found keeps the same guarantee.",
        Flag("S", float),
    )
    seed: int = option(0, "Of all random draws.", Flag("N", int), check=checks.whole)
    n_jobs: int | None = option(
        None,
        "Cores to use, by default all. It never changes the result.",
        Flag("N", int),
        check=_cores,
    )
    progress: bool | None = option(
        None, "Show a bar on long runs. By default, in a terminal or a notebook."
    )

    @classmethod
    def of(cls, **given: Any) -> Options:
        """The options that a user gave by keyword."""
        if unknown := given.keys() - DEFAULTS.keys():
            raise TypeError(f"select has no option {min(unknown)!r}")
        return cls(**given)

    def __post_init__(self) -> None:
        from divsel.data.solver_choice import check_solver
        from divsel.data.terms import checked_terms, traits

        check_fields(self)
        self._check_the_request()
        checks.size_limits(self.min_size, self.max_size, 0)
        checks.seconds(self.time_limit)
        check_solver(self.solver, self.presolve)
        if self.good_above is None or self.good_below is None:  # or else only the user can say
            self._set("best", self.best or ("high" if self.good_below is None else "low"))
        self._set("constraints", checked_terms(self.objective, self.constraints))
        self._set("order", self._order(traits(self.objective).has_look_alikes or self.is_plate))
        traits(self.objective).check_for_selection()
        if self.is_plate and self.compares_rows and (self.size or 0) > MAX_WELLS_COMPARED:
            raise InputError(
                f"size is {self.size:,}, and with a similarity the limit is "
                f"{MAX_WELLS_COMPARED:,}: cluster the rows, and use Coverage or a Quota"
            )

    def _check_the_request(self) -> None:
        if self.fdr is None and self.size is None:
            raise InputError(
                t"give {OPTION.size} to fill a plate, {OPTION.fdr} to limit the errors, or both"
            )
        if self.fdr is not None:
            checks.rate(self.fdr, OPTION.fdr)
        if self.size is not None and (self.min_size, self.max_size) != (None, None):
            raise InputError(
                t"give {OPTION.size}, or {OPTION.min_size} and {OPTION.max_size}, but not both"
            )
        if self.owned is not None and self.objective is None:
            raise InputError("owned needs an objective, which says how the picks are to differ")
        unused = ("forecast", "rewards", "draws", "size_bonus") if self.is_plate else ("min_yield",)
        for name in unused:
            if getattr(self, name) != DEFAULTS[name]:
                applies = OPTION.fdr if self.is_plate else t"{OPTION.size} and no {OPTION.fdr}"
                raise InputError(t"{Keyword(name)} applies only with {applies}: leave it out")

    @property
    def is_plate(self) -> bool:
        """Whether the size is fixed, and the error rate follows."""
        return self.fdr is None

    @property
    def compares_rows(self) -> bool:
        """Whether the objective or a constraint reads a similarity."""
        from divsel.data.terms import traits

        return any(traits(term).compares_rows for term in (self.objective, *self.constraints))

    def _order(self, has_look_alikes: bool) -> str:
        if self.order == "diverse" and not has_look_alikes:
            raise InputError(
                "the diverse order needs an objective on similarities, or Coverage. To even out "
                "groups, use the balanced order"
            )
        if self.order != "auto":
            return self.order
        is_the_papers = self.rewards == "exact" or self.forecast == "exchangeable"
        return "diverse" if has_look_alikes and not is_the_papers else "prediction"

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @property
    def alpha(self) -> Fraction:
        """`fdr`, exactly."""
        return checks.rate(self.fdr, OPTION.fdr)

    @property
    def sizes(self) -> tuple[int | None, int | None]:
        """The smallest and the largest size that were asked for."""
        return (self.size, self.size) if self.size else (self.min_size, self.max_size)

    @property
    def planned(self) -> list[Any]:
        """The constraints that the stopping rule plans for."""
        return [c for c in self.constraints if not getattr(c, "final_only", False)]

    @property
    def final_only(self) -> list[Any]:
        """The constraints that only the final set meets."""
        return [c for c in self.constraints if getattr(c, "final_only", False)]


DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Options)}


def declared(*kinds: Any) -> dict[str, Field[Any]]:
    """The options of those classes, by name. Of two with one name, the first counts."""
    found: dict[str, Field[Any]] = {}
    for each in (each for kind in kinds for each in fields(kind) if each.metadata):
        found.setdefault(each.name, each)
    return found


def takes_options[F: Callable[..., Any]](*kinds: Any) -> Callable[[F], F]:
    """Spell out a function's ``**options`` in its signature and, if it asks, in its docstring."""

    def spelled_out(function: F) -> F:
        own = signature(function)
        named = [p for p in own.parameters.values() if p.kind != p.VAR_KEYWORD]
        rest = [each for name, each in declared(*kinds).items() if name not in own.parameters]
        added = [Parameter(e.name, Parameter.KEYWORD_ONLY, default=e.default) for e in rest]
        vars(function)["__signature__"] = own.replace(parameters=named + added)
        if function.__doc__:
            described = "".join(map(_described, rest))
            function.__doc__ = function.__doc__.replace("**options\n", described)
        return function

    return spelled_out


def _described(each: Field[Any]) -> str:
    choices = each.metadata["choices"]
    kind = f"{{{', '.join(map(repr, choices))}}}, " if choices else ""
    return f"{each.name} : {kind}default {each.default!r}\n    {spell(each.metadata['about'])}\n"
