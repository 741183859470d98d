"""Terms as SMT-LIB text, with the lemmas that their symbols bring."""

import re
from collections.abc import Iterable

from verides.checking.proof import floats
from verides.checking.proof.rates import Rates, conversion_lemmas, share_lemmas
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    TRUE,
    Number,
    Sort,
    Symbol,
    Term,
    all_of,
    is_choice,
    range_of,
    summands,
    walk,
)

_UNQUOTABLE = re.compile(r"[^ -~]|[|\\]")


class Lemmas:
    """What is true of the variables and symbols in a term, whatever the model."""

    def __init__(self, of_floats: bool = True, events: Term | None = None) -> None:
        """If floats are left out, `events` asks for what bounds the counts in a long run."""
        self._events = events
        self._of_floats, self._rates = of_floats, Rates()
        self._own: dict[Term, list[Term]] = {}
        self._whole: dict[Term, Term] = {}

    def about(self, root: Term) -> Term:
        if root not in self._whole:
            seen: set[Term] = set()
            lemmas: list[Term] = []
            fresh = list(walk((root,)))
            # Only the root's own comparisons: those within lemmas could go on without end.
            found = [each for term in fresh if term.sort is BOOL for each in self._of(term)]
            while fresh:
                seen.update(fresh)
                found += [
                    each for term in fresh if term.sort is not BOOL for each in self._of(term)
                ]
                lemmas += found
                fresh, found = list(walk(found, seen)), []
            self._whole[root] = all_of(lemmas)
        return self._whole[root]

    def beside(self, formulas: Iterable[Term]) -> list[Term]:
        """The formulas with their lemmas, each once."""
        whole: dict[Term, None] = {}
        for formula in formulas:
            lemmas = self.about(formula)
            whole |= dict.fromkeys((formula, *(lemmas.args if lemmas.op == "and" else (lemmas,))))
        return [each for each in whole if each is not TRUE]

    def _of(self, term: Term) -> list[Term]:
        if not self._of_floats and REAL in (term.sort, *(arg.sort for arg in term.args[:1])):
            if term.op == "apply" and term.sort is REAL:
                large = () if self._events is None else conversion_lemmas(term)
                return [*floats.whole_number_lemmas(term), *self._rates.of_counts(term), *large]
            if term is self._events:
                return list(range_of(term))
            return list(range_of(term)) if term.sort is INT and term.op == "apply" else []
        if term not in self._own:
            # A sum of choices is bounded at once only if each choice is.
            ranged = term.op in ("var", "apply") or (term.sort is INT and is_choice(term))
            lemmas = list(range_of(term)) if ranged else []
            if term.op == "var" and term.sort is REAL:
                lemmas.append(floats.is_float(term))
            elif term.op == "apply":
                lemmas += term.data.lemmas(term, *term.args)
                if term.sort is REAL:
                    lemmas += *self._rates.of_counts(term), *share_lemmas(term)
            elif term.op in ("le", "eq") and term.args[0].sort is REAL:
                lemmas += floats.comparison_lemmas(term)
            self._own[term] = lemmas
        return self._own[term]


class Writer:
    """Gives each term a name, and writes out what has none yet."""

    def __init__(self) -> None:
        self.names: dict[Term, str] = {}
        self._symbols: set[Symbol] = set()
        self._long: dict[tuple[Number, Sort], str] = {}
        self._lines: list[str] = []

    def introduce(self, roots: Iterable[Term]) -> list[str]:
        self._lines = []
        for term in walk(roots, self.names):
            self.names[term] = self._name(term)
        return self._lines

    def _name(self, term: Term) -> str:
        if term.op == "const":
            return (
                str(term.data).lower() if term.sort is BOOL else self._numeral(term.data, term.sort)
            )
        if term.op == "not":
            return f"(not {self.names[term.args[0]]})"
        if term.op == "var":
            name = f"|{_UNQUOTABLE.sub('_', term.data)} #{len(self.names)}|"
            self._lines.append(f"(declare-const {name} {term.sort})")
            return name
        name, body = f"t{len(self.names)}", self._body(term)
        self._lines.append(f"(define-fun {name} () {term.sort} {body})")
        return name

    def _body(self, term: Term) -> str:
        args = " ".join(self.names[arg] for arg in term.args)
        if term.op in ("le", "eq"):
            bound = self._numeral(term.data, term.args[0].sort)
            return f"({'<=' if term.op == 'le' else '='} {args} {bound})"
        if term.op == "sum":
            parts, constant = summands(term)
            pieces = [self._scaled(factor, part, term.sort) for factor, part in parts]
            pieces += [self._numeral(constant, term.sort)] * bool(constant)
            return pieces[0] if len(pieces) == 1 else f"(+ {' '.join(pieces)})"
        if term.op != "apply":
            return f"({term.op} {args})"
        symbol = term.data
        if not (symbol.built_in or symbol in self._symbols):
            self._symbols.add(symbol)
            sorts = " ".join(arg.sort for arg in term.args)
            self._lines.append(f"(declare-fun {symbol.name} ({sorts}) {term.sort})")
        return f"({symbol.name} {args})"

    def _scaled(self, factor: Number, term: Term, sort: Sort) -> str:
        name = self.names[term] if term.sort is sort else f"(to_real {self.names[term]})"
        return name if factor == 1 else f"(* {self._numeral(factor, sort)} {name})"

    def _numeral(self, value: Number, sort: Sort) -> str:
        if (value, sort) in self._long:
            return self._long[value, sort]
        text = f"{abs(value.numerator)}{'' if sort is INT else '.0'}"
        text = text if value.denominator == 1 else f"(/ {text} {value.denominator}.0)"
        text = text if value >= 0 else f"(- {text})"
        if len(text) < 40:
            return text
        name = self._long[value, sort] = f"n{len(self._long)}"
        self._lines.append(f"(define-fun {name} () {sort} {text})")
        return name
