from functools import partial

import pytest
import torch

from inference.parallel import in_parallel


def square(number, progress):
    progress(1, "Squaring")
    return number**2


def test_results_keep_their_order_and_progress_only_grows():
    reported, threads = [], torch.get_num_threads()
    torch.set_num_threads(3)
    results = in_parallel([partial(square, number) for number in range(8)], lambda done, _: reported.append(done))
    assert torch.get_num_threads() == 3
    torch.set_num_threads(threads)
    assert results == [number**2 for number in range(8)]
    assert reported == [number / 8 for number in range(1, 9)]


def test_cancelling_reaches_the_caller():
    def cancel(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_parallel([partial(square, 2)] * 3, cancel)
