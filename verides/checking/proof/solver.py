"""Z3, asked in the same SMT-LIB text that a certificate holds."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

import z3

from verides.checking.proof.locality import local_part, outline
from verides.checking.proof.smtlib import Lemmas, Writer
from verides.checking.proof.terms import BOOL, FALSE, Number, Term
from verides.kernel import stopwatch

_MANY, _SCOPE = 150, 64
_WORK, _MOST_WORK = 100_000, 3_000_000
"""In Z3's own steps, some hundredths of a second. Then a question is asked in another way."""
_FACTS_PER_WORK = 150
_SHARE_OF_TIME = 0.25
"""Of the time at hand when the solver is made, the most that one question may take."""
_WITH_DEFINITIONS = "model.user_functions"


class OutOfTime(Exception):
    """The deadline has passed."""


class Unknown(Exception):
    """The solver gave up on one question."""


class _Question(NamedTuple):
    formulas: Sequence[Term]
    switches: Sequence[Term] = ()
    with_values: bool = True
    is_brief: bool = False
    """Whether to say yes in place of asking again in another way."""


def mind(deadline: float) -> None:
    if stopwatch.now() >= deadline:
        raise OutOfTime


def _milliseconds(seconds: float) -> int:
    return max(1, int(stopwatch.on_the_wall(seconds) * 1000))


def _model_of(engine: z3.Solver) -> z3.ModelRef:
    """Without a copy of every term that was ever named, which takes longer than the question."""
    usual = z3.get_param(_WITH_DEFINITIONS)
    z3.Z3_global_param_set(_WITH_DEFINITIONS, "false")
    try:
        return engine.model()
    finally:
        z3.Z3_global_param_set(_WITH_DEFINITIONS, usual)


def _steps_so_far(engine: z3.Solver) -> int:
    """By all the engines of its context."""
    statistics = engine.statistics()
    return sum(int(value) for key, value in statistics if key == "rlimit count")


class Solver:
    def __init__(self, deadline: float, lemmas: Lemmas, recalls: bool = False) -> None:
        """If it `recalls`, like parts of a model share one answer. That is only for a search."""
        self.deadline, self.lemmas = deadline, lemmas
        self._recalled: dict[Hashable, list[int] | None] | None = {} if recalls else None
        self._began = stopwatch.now()
        self._patience = (deadline - self._began) * _SHARE_OF_TIME
        self._context = z3.Context()
        self._full, self._bare = self._engine(), self._engine()
        self._timeout, self._steps = math.inf, _WORK
        self._parser = z3.ParserContext(self._context)
        self._writer = Writer()
        self._asts: dict[Term, z3.ExprRef] = {}
        self._core: list[Term] = []
        self._scopes: list[tuple[Term, ...]] = []
        self.has_laboured = False
        """Whether any question was more than a first try could answer."""
        self.work = 0
        """The questions so far, each weighed by the number of terms that there then were.

        One that has to be asked again counts for much more.
        """

    def _engine(self, arithmetic: int = 2, work: int = _WORK) -> z3.Solver:
        engine = z3.SimpleSolver(ctx=self._context)
        engine.set("arith.solver", arithmetic)
        engine.set("rlimit", work)
        engine.set("relevancy", 0)  # Tracking it costs more than it saves on these questions.
        return engine

    @property
    def halfway(self) -> float:
        """From now to the deadline."""
        return (stopwatch.now() + self.deadline) / 2

    @property
    def is_pressed(self) -> bool:
        """Whether less than a quarter of its time is left."""
        return self.deadline - stopwatch.now() < (self.deadline - self._began) / 4

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """An earlier deadline, for one part of the work."""
        whole, self.deadline = self.deadline, deadline
        try:
            yield
        finally:
            self.deadline, self._timeout = whole, math.inf

    @contextmanager
    def using(self, lemmas: Lemmas) -> Iterator[None]:
        """Other lemmas, for one part of the work."""
        self._stand(())
        usual, self.lemmas = self.lemmas, lemmas
        try:
            yield
        finally:
            self._stand(())
            self.lemmas = usual

    def satisfy(self, standing: tuple[Term, ...], formulas: Sequence[Term]) -> bool:
        """Whether all can be true at once. Keeping `standing` from call to call is cheap."""
        return self._answer(standing, _Question(formulas))

    def refute(
        self,
        standing: tuple[Term, ...],
        formulas: Sequence[Term],
        switches: Sequence[Term] = (),
        is_brief: bool = False,
    ) -> bool:
        """Whether they cannot all be true. If `is_brief`, a hard question gets a no."""
        return not self._answer(standing, _Question(formulas, switches, False, is_brief))

    def _answer(self, standing: tuple[Term, ...], question: _Question) -> bool:
        if FALSE in question.formulas:
            self._core = []
            return False
        self._limit_time()
        # With many facts even an easy question takes many steps, and a fresh start more.
        self._allow(_WORK * (1 + len(standing) // _FACTS_PER_WORK))
        if not standing:
            return self._ask(self._bare, question)
        if len(standing) > _MANY and self._refuted_locally(standing, question):
            return False
        self._stand(standing)
        return self._ask(self._full, question)

    def _stand(self, standing: tuple[Term, ...]) -> None:
        """Has the full engine hold just these. Those before the first change stay as they are."""
        wanted = [standing[at : at + _SCOPE] for at in range(0, len(standing), _SCOPE)]
        while self._scopes != wanted[: len(self._scopes)]:
            self._scopes.pop()
            self._full.pop()
        for scope in wanted[len(self._scopes) :]:
            self._full.push()
            self._scopes.append(())  # Until all of it is in.
            self._add(self._full, scope)
            self._scopes[-1] = scope

    def _refuted_locally(self, standing: tuple[Term, ...], question: _Question) -> bool:
        """In a large model, most questions need only the facts that share a variable with them."""
        if (part := local_part(standing, question.formulas, question.switches)) is None:
            return False
        if self._recalled is None:
            return not self._ask(self._bare, question._replace(formulas=part, with_values=False))
        text, names = outline(part)
        switches = set(question.switches)
        key = self.lemmas, text, tuple(name in switches for name in names)
        if key not in self._recalled:
            local = [name for name in names if name in switches]
            holds = self._ask(self._bare, _Question(part, local, with_values=False))
            self._recalled[key] = None if holds else list(map(names.index, self._core))
        if (core := self._recalled[key]) is not None:
            self._core = [names[at] for at in core]
        return core is not None

    def _ask(self, engine: z3.Solver, question: _Question) -> bool:
        engine.push()
        try:
            self._add(engine, question.formulas)
            return self._check(engine, question)
        finally:
            engine.pop()

    @property
    def core(self) -> list[Term]:
        """After a refutation: the switches that it took."""
        return self._core

    def values(self, terms: Sequence[Term]) -> list[Number]:
        """Once satisfied: what each term came to. A truth value is a `bool`."""
        context, result = self._context.ref(), (z3.Ast * 1)()
        values: list[Number] = []
        for term, ast in zip(terms, self._parsed(terms), strict=True):
            if term.op == "const":
                values.append(term.data)
                continue
            z3.Z3_model_eval(context, self._model.model, ast.ast, True, result)
            if term.sort is BOOL:
                values.append(z3.Z3_get_bool_value(context, result[0]) == z3.Z3_L_TRUE)
            else:
                text = z3.Z3_get_numeral_string(context, result[0])
                values.append(Fraction(text) if "/" in text else int(text))
        return values

    def _limit_time(self) -> None:
        mind(self.deadline)
        allowed = min(self._patience, self.deadline - stopwatch.now(), 3600)
        if allowed < self._timeout * 0.9:
            self._timeout = allowed
            for engine in (self._full, self._bare):
                engine.set("timeout", _milliseconds(allowed))

    def _allow(self, steps: int) -> None:
        if steps > self._steps:
            self._steps = steps
            for engine in (self._full, self._bare):
                engine.set("rlimit", steps)

    def _attempts(self, engine: z3.Solver) -> Iterator[z3.Solver]:
        """Branching on integers can run away on a question that a fresh start answers at once."""
        end = stopwatch.now() + self._timeout
        yield engine
        for arithmetic, work in ((6, _WORK), (2, 0)):
            if (seconds := end - stopwatch.now()) <= 0:
                return
            fresh = self._engine(arithmetic, work)
            fresh.set("timeout", _milliseconds(seconds))
            context, held = self._context.ref(), engine.assertions()
            for position in range(len(held)):  # `fresh.add` takes longer than the question.
                ast = z3.Z3_ast_vector_get(context, held.vector, position)
                z3.Z3_solver_assert(context, fresh.solver, ast)
            yield fresh

    def _check(self, first: z3.Solver, question: _Question) -> bool:
        _, switches, with_values, is_brief = question
        context, asts = self._context.ref(), self._parsed(switches)
        self.work += len(self._asts)
        array = (z3.Ast * len(asts))(*(ast.ast for ast in asts))
        began = 0
        for engine in self._attempts(first):
            answer = z3.Z3_solver_check_assumptions(context, engine.solver, len(asts), array)
            if answer != z3.Z3_L_UNDEF or "interrupt" in engine.reason_unknown():
                break
            self.has_laboured = True
            if is_brief:
                return True
            self.work += _WORK // 2
            began = _steps_so_far(engine)
        if engine is not first and answer != z3.Z3_L_UNDEF:
            # If a fresh start was slow too, then such questions are long, and have not run away.
            self._allow(min(3 * (_steps_so_far(engine) - began), _MOST_WORK))
        if answer == z3.Z3_L_TRUE:
            if with_values:
                self._model = _model_of(engine)
            return True
        if answer == z3.Z3_L_FALSE:
            used = {ast.ast.value for ast in engine.unsat_core()} if asts else set()
            self._core = [s for s, ast in zip(switches, asts, strict=True) if ast.ast.value in used]
            return False
        if "interrupt" in engine.reason_unknown():
            raise KeyboardInterrupt
        mind(self.deadline)
        raise Unknown

    def _add(self, engine: z3.Solver, formulas: Iterable[Term]) -> None:
        context, asts = self._context.ref(), self._parsed(self.lemmas.beside(formulas))
        array = (z3.Ast * len(asts))(*(ast.ast for ast in asts))
        z3.Z3_solver_assert(context, engine.solver, z3.Z3_mk_and(context, len(asts), array))

    def _parsed(self, terms: Sequence[Term]) -> list[z3.ExprRef]:
        if new := list(dict.fromkeys(term for term in terms if term not in self._asts)):
            lines = self._writer.introduce(new)
            # The parser hands back assertions only, so a number travels inside an equation.
            for term in new:
                name = self._writer.names[term]
                lines.append(f"(assert {name if term.sort is BOOL else f'(= {name} {name})'})")
            parsed = self._parser.from_string("\n".join(lines))
            for position, term in enumerate(new):
                ast = z3.Z3_ast_vector_get(self._context.ref(), parsed.vector, position)
                if term.sort is not BOOL:
                    ast = z3.Z3_get_app_arg(self._context.ref(), ast, 0)
                self._asts[term] = z3.ExprRef(ast, self._context)
        return [self._asts[term] for term in terms]
