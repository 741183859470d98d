"""Z3, asked in the same SMT-LIB text that a certificate holds."""

import time
from collections.abc import Iterable, Sequence
from fractions import Fraction

import z3

from verides.checking.proof.smtlib import Lemmas, Writer
from verides.checking.proof.terms import BOOL, FALSE, TRUE, Number, Term

_SHARE_OF_TIME = 0.25
"""Of the time at hand when the solver is made, the most that one question may take."""


class OutOfTime(Exception):
    """The deadline has passed."""


class Unknown(Exception):
    """The solver gave up on one question."""


def mind(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise OutOfTime


class Solver:
    def __init__(self, deadline: float, lemmas: Lemmas) -> None:
        self.deadline, self.lemmas = deadline, lemmas
        self._patience = (deadline - time.monotonic()) * _SHARE_OF_TIME
        self._context = z3.Context()
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._solver.set("arith.solver", 2)
        self._timeout = float("inf")
        self._parser = z3.ParserContext(self._context)
        self._writer = Writer()
        self._asts: dict[Term, z3.ExprRef] = {}
        self._standing: tuple[Term, ...] = ()
        self._solver.push()

    def satisfy(
        self, standing: tuple[Term, ...], formulas: Sequence[Term], switches: Sequence[Term] = ()
    ) -> bool:
        """Whether all can be true at once. Keeping `standing` from call to call is cheap."""
        if FALSE in formulas:
            self._core: list[Term] = []
            return False
        self._limit_time()
        if standing != self._standing:
            self._solver.pop()
            self._solver.push()
            self._standing = standing
            self._add(standing)
        self._solver.push()
        try:
            self._add(formulas)
            return self._check(switches)
        finally:
            self._solver.pop()

    @property
    def core(self) -> list[Term]:
        """After a no: the switches that it took."""
        return self._core

    def values(self, terms: Sequence[Term]) -> list[Number]:
        """After a yes: what each term came to. A truth value is a `bool`."""
        context, result = self._context.ref(), (z3.Ast * 1)()
        values: list[Number] = []
        for term, ast in zip(terms, self._parsed(terms), strict=True):
            z3.Z3_model_eval(context, self._model.model, ast.ast, True, result)
            if term.sort is BOOL:
                values.append(z3.Z3_get_bool_value(context, result[0]) == z3.Z3_L_TRUE)
            else:
                text = z3.Z3_get_numeral_string(context, result[0])
                values.append(Fraction(text) if "/" in text else int(text))
        return values

    def _limit_time(self) -> None:
        mind(self.deadline)
        allowed = min(self._patience, self.deadline - time.monotonic(), 3600)
        if allowed < self._timeout * 0.9:
            self._timeout = allowed
            self._solver.set("timeout", max(1, int(allowed * 1000)))

    def _check(self, switches: Sequence[Term]) -> bool:
        context, asts = self._context.ref(), self._parsed(switches)
        array = (z3.Ast * len(asts))(*(ast.ast for ast in asts))
        answer = z3.Z3_solver_check_assumptions(context, self._solver.solver, len(asts), array)
        if answer == z3.Z3_L_TRUE:
            self._model = self._solver.model()
            return True
        if answer == z3.Z3_L_FALSE:
            used = {ast.ast.value for ast in self._solver.unsat_core()} if asts else set()
            self._core = [s for s, ast in zip(switches, asts, strict=True) if ast.ast.value in used]
            return False
        if "interrupt" in self._solver.reason_unknown():
            raise KeyboardInterrupt
        mind(self.deadline)
        raise Unknown

    def _add(self, formulas: Iterable[Term]) -> None:
        whole = [each for f in formulas for each in (f, self.lemmas.about(f)) if each is not TRUE]
        for ast in self._parsed(whole):
            z3.Z3_solver_assert(self._context.ref(), self._solver.solver, ast.ast)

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
