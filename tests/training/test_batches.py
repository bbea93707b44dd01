import numpy as np
import pytest

from keras_nplm.training.batches import BatchSampler, split_validation_ids


@pytest.mark.parametrize("line_length", [3, 12, 10**6])
@pytest.mark.parametrize("token_count", [12, 100, 5000, 200_000])
def test_each_token_is_either_trained_on_or_held_out(token_count, line_length):
    ids = np.arange(1, token_count + 1, dtype=np.int32)
    ids[line_length - 1 :: line_length] = 0
    train_ids, valid_ids = split_validation_ids(ids)
    np.testing.assert_array_equal(np.sort(np.append(train_ids, valid_ids)), np.sort(ids))
    assert 0 < len(valid_ids) <= 0.05 * token_count + 12
    if token_count >= 5000 and line_length < token_count:
        assert len(valid_ids) % line_length == 0


@pytest.mark.parametrize("run_length", [1, 4])
def test_an_epoch_pairs_each_target_with_the_preceding_ids(run_length):
    ids, context_ids = np.arange(1, 65, dtype=np.int32), np.arange(65, dtype=np.int32)
    sampler = BatchSampler(ids, context_ids, 3, True, 16, seed=0, run_length=run_length)
    seen_targets = set()
    for contexts, targets in map(sampler.get_batch, range(4)):
        windows = np.lib.stride_tricks.sliding_window_view(contexts, 3, axis=1)
        np.testing.assert_array_equal(windows, np.maximum(targets[..., None] + [-3, -2, -1], 0))
        seen_targets.update(targets.ravel())
    assert sampler.steps_per_epoch == 4
    assert len(seen_targets) > 64 - run_length


def test_processes_take_equal_parts_that_do_not_overlap():
    ids = np.arange(60, dtype=np.int32)
    sampler = BatchSampler(ids, ids, 2, True, 16, seed=0, replica_count=3)
    targets = [[sampler.get_batch(step, index, 3)[1] for step in range(4)] for index in range(3)]
    assert np.shape(targets) == (3, 4, 5, 1)
    assert sorted(np.ravel(targets)) == list(ids)


def test_subsampling_spreads_redundant_positions_over_four_epochs():
    """Only the first token of a line has a frequent context."""
    ids = np.array([[first, first + 400, 0] for first in range(2, 402)], np.int32).ravel()
    sampler = BatchSampler(ids, np.arange(802, dtype=np.int32), 2, False, 900, 0, subsample=True)
    assert sampler.steps_per_epoch == 1
    counts = np.bincount(np.ravel([sampler.get_batch(step)[1] for step in range(4)]))
    assert (set(counts[2:402]), set(counts[402:])) == ({1}, {4})
