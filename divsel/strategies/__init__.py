"""One way to answer each question: an error rate, a screened plate, or a plate with no screen."""

from collections.abc import Sequence

from divsel.data.options import Options
from divsel.strategies import reasons
from divsel.strategies.error_rate import ErrorRate
from divsel.strategies.plate import ScreenedPlate
from divsel.strategies.strategy import ScreeningStrategy, Strategy
from divsel.strategies.unscreened import NoErrorRate, UnscreenedPlate


def screening_strategy(options: Options) -> ScreeningStrategy:
    """For calibration rows that are a random sample."""
    return ScreenedPlate(options) if options.is_plate else ErrorRate(options)


def strategy_for(options: Options, differences: Sequence[str]) -> Strategy:
    """The strategy that answers what was asked, given what differs between the tables."""
    if options.assume_random or not differences:
        return screening_strategy(options)
    if options.is_plate:
        return UnscreenedPlate(options)
    return NoErrorRate(options, reasons.tables_differ(differences))
