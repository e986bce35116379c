import pytest


def sampled(cases, every):
    """Parameters of which only a few run in CI. The others are exhaustive."""
    return [
        pytest.param(case, marks=[pytest.mark.exhaustive] * bool(n % every)) for n, case in enumerate(cases)
    ]
