import matplotlib
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

# The same examples on every run, and no verdict that depends on the clock.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")
