"""Small changes to good files, which reach deeper into a reader than random bytes do."""

import copy

from hypothesis import settings
from hypothesis import strategies as st

often = settings(max_examples=3 * settings().max_examples)


def addresses(data, above=()):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield (*above, key)
            yield from addresses(data[key], (*above, key))


def part_at(data, address):
    for key in address:
        data = data[key]
    return data


@st.composite
def mangled(draw, sample, odd):
    """Nested data with a few parts dropped, renamed, replaced, or copied from elsewhere in it."""
    data = copy.deepcopy(sample)
    for _ in range(draw(st.integers(1, 2))):
        spots = st.sampled_from(list(addresses(data)))
        *above, last = draw(spots)
        owner, other = part_at(data, above), draw(spots)
        match draw(st.sampled_from(["replace", "replace", "copy", "rename", "drop"])):
            case "replace":
                owner[last] = copy.deepcopy(draw(odd))
            case "copy":
                owner[last] = copy.deepcopy(part_at(data, other))
            case "rename" if isinstance(owner, dict):
                names = st.sampled_from([str(other[-1]), "", "a b", "a.b", "0", "self", "é"])
                owner[draw(names)] = owner.pop(last)
            case _:
                del owner[last]
    return data


@st.composite
def spliced(draw, pieces, words):
    """A text's pieces, with a few replaced by these words, dropped or doubled."""
    pieces = list(pieces)
    for at in draw(st.lists(st.integers(0, len(pieces) - 1), min_size=1, max_size=3)):
        pieces[at] = draw(words | st.sampled_from(["", 2 * pieces[at]]))
    return "".join(pieces)


@st.composite
def damaged(draw, data):
    """Bytes with a stretch replaced, or cut short."""
    start = draw(st.integers(0, len(data)))
    length = draw(st.sampled_from([0, 1, 2, 20, len(data)]))
    return data[:start] + draw(st.binary(max_size=3)) + data[start + length :]
