import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from tests.kernel.rigs import variate
from verides.kernel import streams
from verides.kernel.streams import (
    EXPONENTIAL,
    NORMAL,
    UNIFORM,
    Variates,
    block,
    block_size,
    locate,
)


def draws(seed, replication, stream, variates, blocks=8):
    return np.concatenate([block(seed, replication, stream, variates, i) for i in range(blocks)])


def test_blocks_tile_the_stream():
    sizes = [block_size(index) for index in range(10)]
    assert sizes == [256, 512, 1024, 2048, 4096, 8192, 8192, 8192, 8192, 8192]
    places = [(index, offset) for index, size in enumerate(sizes) for offset in range(size)]
    assert [locate(k) for k in range(len(places))] == places


def test_a_draw_does_not_depend_on_what_was_drawn_before():
    whole = draws(7, 2, "gap", NORMAL, blocks=9)
    for k in (20_000, 0, 7935, 256, 255, 7936, 0):
        variate(7, 2, "other", UNIFORM, k)
        assert variate(7, 2, "gap", NORMAL, k) == whole[k]
    assert type(variate(7, 2, "gap", NORMAL, 10**15)) is float


def test_changing_a_block_changes_no_later_draw():
    first = variate(1, 0, "kept", UNIFORM, 0)
    block(1, 0, "kept", UNIFORM, 0)[:] = -1
    assert variate(1, 0, "kept", UNIFORM, 0) == block(1, 0, "kept", UNIFORM, 0)[0] == first


def test_another_process_draws_the_same_and_loads_numpy_only_to_draw():
    program = (
        "import sys, verides.kernel.distributions as d, verides.kernel.streams as s\n"
        "assert d.as_distribution(3.0) is None and d.Normal(mean=1, sd=1).truncated(low=0)\n"
        "assert 'numpy' not in sys.modules\n"
        "print(s.reader()(3, 1, 'Fräse', s.NORMAL, 99)[1][99])\n"
        "assert 'scipy' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], timeout=60)
    assert float(printed) == variate(3, 1, "Fräse", NORMAL, 99)


def test_threads_do_not_disturb_each_other():
    def fill(index):
        return block(1, 0, "shared", EXPONENTIAL, index).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fill, range(200))) == [fill(index) for index in range(200)]


@pytest.mark.parametrize(
    ("variates", "law"), [(UNIFORM, "uniform"), (EXPONENTIAL, "expon"), (NORMAL, "norm")]
)
def test_standard_variates_follow_their_law(variates, law):
    assert stats.kstest(draws(0, 0, "s", variates), law).pvalue > 1e-3
    firsts = [block(0, replication, "s", variates, 0)[0] for replication in range(3000)]
    assert stats.kstest(firsts, law).pvalue > 1e-3
    copy = pickle.loads(pickle.dumps(variates))
    assert {copy} == {variates}
    assert (block(0, 0, "s", copy, 1) == block(0, 0, "s", variates, 1)).all()


def test_r26_every_part_of_the_address_gives_an_independent_stream():
    suffix = Variates("niform", UNIFORM.fill)
    addresses = [(0, 0, "a"), (0, 0, "b"), (0, 1, "a"), (1, 0, "a"), (-1, 0, "a"), (2**64, 0, "a")]
    addresses += [(1, 11, "a"), (11, 1, "a")]
    series = [draws(*address, UNIFORM) for address in addresses]
    series += [draws(0, 0, "au", suffix), draws(0, 0, "a", EXPONENTIAL)]
    for one, other in combinations(series, 2):
        assert abs(np.corrcoef(one, other)[0, 1]) < 4 / len(one) ** 0.5
    assert len(np.unique(series)) == np.size(series)


def test_r26_seed_zero_replication_zero_gives_the_mean_wait_of_theory():
    gaps = draws(0, 0, "gap", EXPONENTIAL, blocks=130) / 0.8
    services = draws(0, 0, "service", EXPONENTIAL, blocks=130)
    walk = np.cumsum(services - gaps)
    waits = walk - np.minimum(np.minimum.accumulate(walk), 0)  # Lindley's recursion
    assert waits.mean() == pytest.approx(4.0, rel=0.05)


def test_a_block_comes_from_sfc64_in_the_state_that_its_address_hashes_to():
    words = np.frombuffer(blake2b(b"7 2 1 3 gaphalves", digest_size=32).digest(), "<u8")
    bits = np.random.SFC64()
    bits.state = bits.state | {"state": {"state": words}}
    # Floats of 32 bits would show half a word left over from another block.
    halves = Variates("halves", lambda generator, size: generator.random(size, np.float32))
    assert (block(7, 2, "gap", halves, 1) == halves.fill(np.random.Generator(bits), 512)).all()
    assert repr(halves) == "Variates(label='halves')"


def test_the_first_draws_of_blocks():
    assert [locate(k) for k in (255, 256, 7935, 7936)] == [(0, 255), (1, 0), (4, 4095), (5, 0)]


def test_an_unknown_layout_of_the_generator_is_refused(monkeypatch):
    monkeypatch.setattr(streams, "_IN_MEMORY", streams.Struct(">4QiI"))
    with pytest.raises(RuntimeError, match="unknown way"):
        streams._new_generator()


def test_a_model_of_many_streams_fills_each_block_once():
    fills = []
    counted = Variates("counted", lambda generator, size: fills.append(size) or np.zeros(size))
    for k in (0, 1):
        for stream in range(100):
            variate(0, 0, str(stream), counted, k)
    assert len(fills) == 100


def test_a_block_starts_with_no_half_of_a_word_left_over():
    def fill(generator, size):
        assert not generator.bit_generator.state["has_uint32"]
        return generator.random(1, dtype=np.float32)  # It leaves the other half behind.

    halves = Variates("halves", fill)
    assert block(0, 0, "s", halves, 0) == block(0, 0, "s", halves, 0)
