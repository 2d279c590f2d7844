"""What `pick` and the command are asked, beyond the options of `select`.

The keywords of `pick`, its docstring and the command's flags all follow from the fields here. This
loads nothing slow, so that `divsel --help` stays quick.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from divsel.data import checks
from divsel.data.options import DEFAULTS, Flag, check_fields, option
from divsel.model.objectives import OBJECTIVES
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Keyword, Text
from divsel.tables import values
from divsel.tables.values import Comparison

_EXCLUSIVE = (
    ("outcome", "good"),
    ("good_above", "good_value"),
    ("good_below", "good_value"),
    ("group", "scaffolds"),
    ("features", "smiles"),
    ("similarity", "metric"),
)


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and value != []


def _column(about: Text) -> Any:
    return option(None, about, Flag("COL"), check=values.text)


def _limit(about: str) -> Any:
    about = f"The {about} of GROUP (or COL:GROUP), or of every group. Repeat it for more."
    return option((), about, Flag("[GROUP=]X", repeats=True), check=values.named_limits)


def _file(about: str, metavar: str = "FILE") -> Any:
    return option(None, about, Flag(metavar), check=values.text)


@dataclass(frozen=True, kw_only=True)
class Request:
    """Which columns hold what, and what is asked of them. `options` holds the other keywords."""

    has_outcomes: ClassVar[bool] = True

    id: str | None = _column("The column that names each row.")
    smiles: str | None = _column("The structures, to compare and to learn from.")
    candidate_id: str | None = _column(t"The candidates' {OPTION.id}, if they call it otherwise.")
    candidate_smiles: str | None = _column(t"The same for {OPTION.smiles}.")
    decimal: str | None = option(
        None, "How to read 1,234 and 1.234.", Flag(), choices=("point", "comma")
    )

    outcome: str | None = _column("The measured result.")
    good_above: Any = option(
        None, "Good is strictly above this.", Flag("X"), check=values.threshold
    )
    good_below: Any = option(
        None, "Good is strictly below this.", Flag("X"), check=values.threshold
    )
    good_value: str | None = option(
        None, "Good is this text. Outcomes of 0 and 1 need none.", Flag("TEXT"), check=values.text
    )
    good: list[Comparison] = option(
        (),
        t"In place of {OPTION.outcome}: a criterion, with > >= < <= = or !=. Repeat it for more.",
        Flag('"COL>X"', repeats=True),
        check=values.comparisons,
    )
    relation: list[str] = option(
        (),
        "The column of > and < that qualifies the outcome, where divsel cannot tell. With several "
        "criteria, write OUTCOME=COL.",
        Flag("COL|none", repeats=True),
        check=values.texts,
    )
    where: list[Comparison] = option(
        (),
        "Keep such rows of both tables, or pick a unit or an assay. Repeat it for more.",
        Flag('"COL<X"', repeats=True),
        check=values.comparisons,
    )
    prediction: str | None = _column(
        "From a model that never saw these rows. Without it, divsel learns as it screens."
    )

    history: Any = option(
        None,
        "A table of further measurements. They teach the model, and need be no random sample.",
        Flag("FILE"),
    )
    weight: str | None = _column(
        "If the measured rows were sampled unevenly: how many candidates each stands for."
    )

    group: list[str] = option(
        (),
        "Each row's group. Alone, it implies underrepresentation. Repeat it for quotas on more.",
        Flag("COL", repeats=True),
        check=values.texts,
    )
    scaffolds: bool = option(
        False, "Group the structures by scaffold. It implies coverage.", Flag()
    )
    features: list[str] = option(
        (),
        "Compare the rows by these. Alone, they imply sharpe, or distinct-hits for a plate.",
        Flag("COL,COL", values.names, repeats=True),
        check=values.columns,
    )
    objective: Any = option(None, f"One of {', '.join(OBJECTIVES)} or none.", Flag("NAME"))
    similarity: str | None = option(
        None, "Of the features; by default rbf.", Flag(), choices=("rbf", "cosine", "tanimoto")
    )
    metric: str | None = option(
        None,
        "For maxsum, maxmin and representative: a distance on the features, such as euclidean.",
        Flag("NAME"),
    )
    gamma: float | None = option(
        None, "For markowitz: about 1 / (wanted size x mean similarity).", Flag("G", float)
    )
    close: float | None = option(
        None, "For distinct-hits: pairs more alike than this overlap.", Flag("X", float)
    )

    budget: list[tuple[str, float]] = option(
        (), "COL adds up to at most X.", Flag("COL=X", repeats=True), check=values.budgets
    )
    apart: float | None = option(
        None,
        "No two picks are more similar than this.",
        Flag("X"),
        check=lambda value, name: checks.real(values.number(value, name), name, 0, 1),
    )
    min_share: list[tuple[str | None, float]] = _limit("smallest share")
    max_share: list[tuple[str | None, float]] = _limit("largest share")
    min_count: list[tuple[str | None, float]] = _limit("smallest count")
    max_count: list[tuple[str | None, float]] = _limit("largest count")
    constraints: Any = option((), "More constraints as objects, such as Quota, Budget or your own.")

    include: Any = option(None, "The candidates that must be picked.", Flag("FILE"))
    exclude: Any = option(None, "The candidates that must not be picked.", Flag("FILE"))
    owned: Any = option(
        None, "A table of what you have, for the picks to differ from.", Flag("FILE")
    )

    out: str | None = _file("Write the result here (.csv, .tsv, .xlsx, .parquet, .sdf or .smi).")
    report: str | None = _file("Write one page to show, with the structures.", "FILE.html")
    left_out: str | None = _file("List the rows that were merged or left out.")
    scores: str | None = _file("List every candidate, with its prediction and why it is in or out.")
    record: str | None = _file("Save the run, for divsel check.", "FILE.json")
    plot: str | None = _file("Draw the result (or as .svg or .pdf).", "FILE.png")

    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """The request that a user made by keyword. None is the default, or no time limit."""
        own = {each.name for each in fields(cls) if each.metadata}
        if unknown := given.keys() - own - DEFAULTS.keys():
            raise TypeError(f"pick has no keyword {min(unknown)!r}")
        given = {k: v for k, v in given.items() if v is not None or k == "time_limit"}
        options = {name: given.pop(name) for name in given.keys() - own}
        return cls(options=options, **given)

    def __post_init__(self) -> None:
        check_fields(self)
        for pair in _EXCLUSIVE:
            if all(_is_given(getattr(self, name)) for name in pair):
                raise InputError(t"{Keyword(pair[1])} is not allowed with {Keyword(pair[0])}")
        for name in ("smiles", "id"):
            if getattr(self, f"candidate_{name}") and not getattr(self, name):
                other = Keyword(f"candidate_{name}")
                raise InputError(t"{other} needs {Keyword(name)}, for the measured table")

    @property
    def is_plate(self) -> bool:
        """Whether the size is fixed, and the error rate follows."""
        is_sized = self.options.get("size") is not None
        return self.has_outcomes and is_sized and self.options.get("fdr") is None

    @property
    def described_by(self) -> list[str]:
        """The columns that similarity reads."""
        return self.features or ([] if self.smiles is None else [self.smiles])

    @property
    def attribute_columns(self) -> list[str]:
        """The columns that every table must have."""
        return [*self.group, *self.described_by]

    @property
    def budget_columns(self) -> list[str]:
        """The columns that only the candidates must have."""
        return [name for name, _ in self.budget]

    @property
    def outcome_columns(self) -> list[str]:
        """The columns that only the measured table must have."""
        columns = [each.column for each in self.criteria]
        return list(dict.fromkeys([*columns, *filter(None, self.named_relations.values())]))

    @property
    def criteria(self) -> list[Comparison]:
        """What is good, whichever keywords said so."""
        given = {">": self.good_above, "<": self.good_below, "=": self.good_value}
        given = {sign: value for sign, value in given.items() if value is not None}
        by_column = [
            Comparison(column, sign, limit)
            for sign in list(given)
            if isinstance(given[sign], Mapping)
            for column, limit in given.pop(sign).items()
        ]
        if self.outcome is not None and not by_column:
            if len(given) > 1:
                raise InputError(t"{OPTION.good_below} is not allowed with {OPTION.good_above}")
            return [Comparison(self.outcome, *next(iter(given.items()), ("=", "true")))]
        if self.outcome is not None:
            raise InputError(t"thresholds that name their columns need no {OPTION.outcome}")
        if given or not (self.good or by_column):
            raise InputError(
                t"say what is good: {OPTION.good_above}, {OPTION.good_below} and "
                t"{OPTION.good_value} need {OPTION.outcome}, not {OPTION.good}"
            )
        for each in self.good:
            if each.value == "":
                raise InputError(
                    t"{OPTION.good} {each} has no value. For empty cells, use {OPTION.missing}"
                )
        return list(dict.fromkeys([*self.good, *by_column]))

    @property
    def named_relations(self) -> dict[str, str | None]:
        """For each outcome that `relation` names, by plain name: its column of signs, if any."""
        outcomes = {plain_name(each.column) for each in self.criteria if each.is_numeric}
        named: dict[str, str] = {}
        bare = set()
        for text in self.relation:
            splits = [(text[:i], text[i + 1 :].strip()) for i, c in enumerate(text) if c == "="]
            pair = next(((plain_name(a), b) for a, b in splits if plain_name(a) in outcomes), None)
            if pair is None:
                bare.add(text)
            elif named.setdefault(*pair) != pair[1]:
                raise InputError(
                    t"{OPTION.relation} takes one column for {pair[0]!r}, and was given two"
                )
        rest = outcomes - named.keys()
        for text in bare:
            if len(bare) > 1 or (len(rest) > 1 and text.casefold() != "none"):
                raise InputError(
                    t"{OPTION.relation} takes one column for each outcome: say which outcome "
                    t"{text!r} qualifies, as in {OPTION.relation(f'OUTCOME={text}')}"
                )
            named |= dict.fromkeys(rest, text)
        return {key: None if name.casefold() == "none" else name for key, name in named.items()}


@dataclass(frozen=True, kw_only=True)
class SubsetRequest(Request):
    """For the best subset of one table, with no outcomes."""

    has_outcomes = False

    chance: str | None = _column("For distinct-hits: each row's chance of being good.")
    distances: Any = option(
        None, "A square table of distances, or two names and a distance a row.", Flag("FILE")
    )
    write: str | None = _file("Also export the MILP (or as .lp).", "MODEL.mps")
