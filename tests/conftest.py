import gc

from hypothesis import HealthCheck, settings

# With SymPy, Numba and CVXPY all loaded, frequent collections take a good part of the run.
gc.set_threshold(100_000, 20, 20)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
