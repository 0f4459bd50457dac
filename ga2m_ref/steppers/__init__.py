"""Step through an algorithm with a slider. Make a call the last line of a notebook cell.

Every frame is computed beforehand by the package's own functions, so a stepper needs no kernel
and no network. It moves in the built book and in a trusted notebook (``jupyter trust``); in an
untrusted one, and in print, it is a still picture.
"""

from ga2m_ref.steppers._charts import boosting_stepper, outlier_stepper, smoothing_stepper
from ga2m_ref.steppers._fast import cuts_stepper, lookup_table_stepper

__all__ = [
    "boosting_stepper",
    "cuts_stepper",
    "lookup_table_stepper",
    "outlier_stepper",
    "smoothing_stepper",
]
