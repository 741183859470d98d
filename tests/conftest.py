"""Property tests are seeded: `quick` in `make test`, and `longer` in `make test-slow`.

`--hypothesis-profile=thorough` searches afresh, and far longer.
"""

import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

# A shell makes its background jobs ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)

# As in the `verides` command. At Python's own threshold, a fifth of the time goes on searching
# this process for cycles, and idle BLAS threads spin on the cores that other workers need.
gc.set_threshold(100_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.register_profile("longer", settings.get_profile("quick"), max_examples=40)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture
def small_heap():
    """Keeps `gc.collect` to the test's own objects. All that pytest holds would take seconds."""
    gc.freeze()
    yield
    gc.unfreeze()


def pytest_sessionfinish():
    gc.freeze()  # pytest and Python would each walk over every object several times as they end.
