"""Score predictions: r, R², MAE and RMSE, one at a time or together in a report.

Each function takes the actual values first and the predictions second, and matches them by
position. A metric that is undefined raises a ``ValueError`` that says why.
"""

from ga2m_ref._metrics_report import Report, report
from ga2m_ref.plain.metrics import correlation, mae, r_squared, rmse

__all__ = ["Report", "correlation", "mae", "r_squared", "report", "rmse"]
