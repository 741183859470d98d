"""Anything typed on a command line is read, or refused in our own words."""

import enum
import math

from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.fuzz.mangling import often
from tests.notations.test_expressions import names
from verides.exact.goals import read_goal
from verides.notations import assignments, kendall
from verides.notations.expressions import ExpressionError, parse
from verides.notations.parameters import Typed, interpreted, loosely


def one_of(words):
    return st.sampled_from(words.split(" "))


def joined(words, gap=""):
    return st.lists(one_of(words) | st.text(max_size=1), max_size=7).map(gap.join)


ATOMS = one_of("x n laws 1 0 -1 2.5 9e99 5e-324 10**400 inf 'a' None () (1,2) {1:2} {1} true")
CALLS = "min(§) max(§,§) round(§,§) log(§,§) int(§) sum(§) ceil(§) Sequence(values=§,then=§)"
LAWS = "Erlang(k=§,mean=§) Discrete(chances=§) Weibull(shape=§,scale=§) Lognormal(mean=§,sd=§)"
FORMS = (
    f"{CALLS} {LAWS} (§).truncated(low=§) (§*§) (§**§) (§%§) (§<§) (§)[§] (§)[§:§] [§,§] {{§:§}}"
)


def filled(inner):
    return st.builds(
        str.format, one_of(FORMS.replace("{§:§}", "{{§:§}}").replace("§", "{}")), *[inner] * 3
    )


WORDS = "x n laws 1 0 9e99 'a' None ( ) [ ] { } , : . = * ** - / if else in is not and sum \\ # \n"
EXPRESSIONS = st.recursive(ATOMS, filled, max_leaves=6) | joined(WORDS, " ")
LOOSE = int | float | vd.Distribution | None
VALUES = one_of("1 2 0.5 0 -1 1e-320 1e308 10**400 ∞ nan 1,2 () None x Constant(value=0)")


@often
@given(EXPRESSIONS)
def test_any_expression(text):
    try:
        term = parse(text, names())
    except ExpressionError:
        return
    assert term.is_constant or "x" in text or not text.isascii()


@often
@given(
    VALUES | EXPRESSIONS,
    st.sampled_from([1, 2.5, math.inf, True, None, (1,), enum.Enum("Mode", "ON")(1)]),
    st.sampled_from([interpreted, loosely]),
)
def test_any_value_of_a_parameter(text, default, read):
    try:
        value = read("a", Typed(text), default)
    except vd.SpecError as error:
        assert str(error).startswith("a must be")
    else:
        assert value == value
        if type(default) is float:
            assert isinstance(value, float if read is interpreted else LOOSE)


@often
@given(
    one_of("M M D G H2 Ek"),
    one_of("1 2 c m inf"),
    st.lists(joined("M E2 1 0 K ∞ LIFO +M ² - ( \t") | one_of("3 c K M PRI 2+M "), max_size=2),
    st.dictionaries(one_of("c m K k λ service_rate service_scv service"), VALUES, max_size=2),
)
def test_any_queue(service, servers, rest, values):
    text = "/".join(["M", service, servers, *rest])
    given = {"λ": 1, "service_rate": 2} | assignments(f"{k}={v}" for k, v in values.items())
    try:
        spec = kendall.read(text, given)
    except vd.SpecError:
        return
    assert vd.load(spec.source, **spec.parameters).model.origin == spec.model.origin


SIDES = VALUES | joined("Wq L p_wait P( ) < <= > 1 % [1]")


@often
@given(st.builds(str.format, one_of("Wq<={} P(Wq>{})<{} p_wait<{}% {}>={}"), SIDES, SIDES))
def test_any_goal(text):
    try:
        goal = read_goal(text, "M/M/c", ["Wq", "L", "p_wait"])
    except vd.ModelError:
        return
    assert 0 <= goal.bound < math.inf and 0 <= goal.time < math.inf
