"""The Explainable Boosting Machine (GA2M) in readable NumPy.

Start with `GA2MRegressor` or `GA2MClassifier`. The algorithms, written to be read, are in
`ga2m_ref.plain`.
"""

from importlib.metadata import version as _version

from ga2m_ref import datasets, metrics
from ga2m_ref._inputs._messages import DataWarning
from ga2m_ref._loading import load
from ga2m_ref.boulevard import BoulevardRegressor
from ga2m_ref.conformal import ConformalRegressor
from ga2m_ref.estimators import GA2MClassifier, GA2MRegressor
from ga2m_ref.explain import show
from ga2m_ref.interactions import measure_interactions

__version__ = _version("ga2m-ref")

__all__ = [
    "BoulevardRegressor",
    "ConformalRegressor",
    "DataWarning",
    "GA2MClassifier",
    "GA2MRegressor",
    "datasets",
    "load",
    "measure_interactions",
    "metrics",
    "show",
]
