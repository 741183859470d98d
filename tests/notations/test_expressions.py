import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd
from verides.notations.expressions import (
    ExpressionError,
    Vocabulary,
    constant,
    known,
    parse,
    varying,
)

SEEDED = settings(derandomize=True, max_examples=400, deadline=None, database=None)
LAWS = (vd.Exponential(mean=1), vd.Uniform(low=0, high=1))


def names():
    return Vocabulary({"x": varying(lambda scene: scene), "n": known(3), "laws": known(LAWS)})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2 ** 2 + 7 // 2 % 2", -3),
        ("1 < 2 <= 2 and not false", True),
        ("[1, (2, 'a')][1][-1]", "a"),
        ("(2,5)", (2, 5)),
        ("{'a': 1}['a'] + len((0,) * 3)", 4),
        ("1 / 0 if false else math.sqrt(4)", 2.0),
        (" 1 +\n  inf ", math.inf),
        ("vd.Normal(mean=1, sd=1).clipped(low=0)", vd.Normal(mean=1, sd=1).clipped(low=0)),
    ],
)
def test_constants_are_worked_out(text, value):
    assert (constant(text), type(constant(text))) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "not a distribution or a known function"),
        ("x.__class__", "nothing is named"),
        ("().__class__", "not part of the expression language"),
        ("[i for i in laws]", "not part of"),
        ("lambda e, w: 1", "Write the value alone"),
        ("f'{x}'", "not part of"),
        ("x ^ 2", r"Write \*\* for \^"),
        ("x > 1 && x < 2", "Write and"),
        ("x = 1", "write =="),
        ("x <= 2,5", "Decimals take a point"),
        ("Exponential(mean=2,5)", "Decimals take a point"),
        ("x \N{MINUS SIGN} 1", "Write - for"),
        ("5 min", "own unit"),
        ("TRIA(1, 2, 3)", "Did you mean `Triangular`"),
        ("lawz[0]", "Did you mean `laws`"),
        ("urgent", "write 'urgent'"),
        ("9 ** 9 ** 9", "too large"),
        ("(1,) * 10 ** 12", "too large"),
        ("(((1,) * 999,) * 999,) * 999", "over 1,000,000 items"),
        ("round(5, -10 ** 12)", "too large"),
        ("'a' * 10 ** 12", "is text"),
        ("(-8) ** 0.5", "not a real number"),
        ("inf - inf", "not a real number"),
        ("1 / (n - 3)", "division by zero"),
        ("laws[2]", "out of range"),
        ("-" * 5000 + "1", "nested too deeply|not an expression"),
        ("+".join("x" * 500), "nested too deeply"),
        (" or ".join("x" * 500), "nested too deeply"),
        ("Bernoulli(p=0.5) and x > 1", "can only be the result"),
        ("2 * laws[x]", "can only be the result"),
        ("not (None if x else Bernoulli(p=x))", "can only be the result"),
        ("Exponential(x)", "by name: mean=, rate="),
        ("Exponential(men=x)", "Did you mean `mean`"),
        ("Uniform(low=x)", "needs high="),
        ("Exponential(mean=-1)", "above 0"),
        ("x.clipped(low=0)", "DISTRIBUTION.clipped"),
        ("sqrt(x, 2)", "wrong arguments"),
    ],
    ids=lambda each: each[:30],
)
def test_a_mistake_is_refused(text, message):
    with pytest.raises(ExpressionError, match=message):
        parse(text, names())


def test_a_distribution_may_be_the_result():
    evaluate = parse("x > 0 and laws[x - 1]", names()).evaluate
    assert [evaluate(x) for x in range(3)] == [False, *LAWS]


def _joined(inner):
    signs = st.sampled_from(["+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=", "and", "or"])
    return st.one_of(
        st.builds("({} {} {})".format, inner, signs, inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("({} < {} >= {})".format, inner, inner, inner),
        st.builds("({}, {})[x % 2]".format, inner, inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("({}({}))".format, st.sampled_from(["-", "not ", "abs", "round"]), inner),
    )


@SEEDED
@given(
    st.recursive(st.sampled_from(["x", "x", "n", "1", "2.5", "True"]), _joined), st.integers(-3, 3)
)
def test_an_expression_means_what_it_does_in_python(text, x):
    try:
        wanted = eval(text, {"x": x, "n": 3})
    except ZeroDivisionError:
        return
    try:
        found = parse(text, names()).evaluate(x)
    except ExpressionError as error:
        assert "by zero" in str(error)  # A constant is worked out even where it is not reached.
    else:
        assert (found, type(found)) == (wanted, type(wanted))
