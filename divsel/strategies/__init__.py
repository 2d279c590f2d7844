"""One way to answer each question: an error rate, or a plate."""

from divsel.data.options import Options
from divsel.strategies.error_rate import ErrorRate
from divsel.strategies.plate import ScreenedPlate
from divsel.strategies.strategy import Strategy


def strategy_for(options: Options) -> Strategy:
    """The strategy that answers what was asked."""
    return ScreenedPlate(options) if options.is_plate else ErrorRate(options)
