import textwrap

import pytest

import verides as vd


@pytest.fixture
def written(tmp_path):
    def write(text, name="spec.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def one_draw():
    """A single wait. Its contract breaks where `mean` is above 100."""

    def model(mean=1.0, label="", sizes=(1, 2)):
        def ring(s, now):
            return s + 1, [vd.observe("wait", now), vd.observe("size", sum(sizes))]

        return vd.Model(
            initial=0,
            events=[ring],
            start=[vd.schedule(ring, after=vd.Exponential(mean=mean))],
            invariants={"modest": lambda s: s == 0 or mean <= 100},
        )

    return model
