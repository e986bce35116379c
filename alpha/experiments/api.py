"""The public names that are loaded only when one of them is used."""

from alpha.comparisons.comparison import Comparison
from alpha.experiments.comparing import compare, forecast
from alpha.experiments.curves import Curve, curve
from alpha.experiments.judging import judge
from alpha.trial.figures import Trial

__all__ = ["Comparison", "Curve", "Trial", "compare", "curve", "forecast", "judge"]
