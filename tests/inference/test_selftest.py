import numpy as np
import pytest
import torch

from inference.devices import best_device
from inference.selftest.checks import CHECKS
from inference.selftest.comparison import Check, compare


@pytest.mark.parametrize("name", CHECKS)
def test_every_check_runs_on_the_cpu(name):
    assert compare(CHECKS[name], torch.device("cpu")).problem == ""


@pytest.mark.parametrize(("answer", "problem"), [(1.01, ""), (2, "differ"), (np.nan, "not finite")])
def test_another_device_must_give_the_cpus_answer(answer, problem):
    result = compare(
        Check(lambda _: np.array([1 if best_device().type == "cpu" else answer]), 0.05), torch.device("meta")
    )
    assert problem in result.problem
    assert bool(result.problem) == bool(problem)
