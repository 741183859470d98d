"""Which facts to try for each predicate. A poor choice loses proofs, and makes no false one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product

from verides.checking.proof import bags, floats
from verides.checking.proof.counters import Counters
from verides.checking.proof.domain import Candidates
from verides.checking.proof.horn import Clause, Predicate, System
from verides.checking.proof.remnants import spent_when_due
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    Number,
    Term,
    cases,
    conjuncts,
    equal,
    indicator,
    mentioned,
    size,
    substitute,
    summands,
    variables,
    walk,
)
from verides.checking.proof.turns import LoopGuesses

_SIZES = (2**64, 2**160, 2**320, 2**640, floats.LARGEST, floats.INFINITY)
"""Bounds for floats. A total at one of them absorbs any amount within the one before."""
_GROWTH = 2**160
_HUGE = 2**256
_FEW_CONSTANTS, _MOST_CONSTANTS = 12, 40
_MOST_PAIRS, _MOST_TRIPLES, _MOST_TESTED, _MOST_LAGS = 1500, 200, 40, 400
_SMALL_PREDICATE, _SMALL_INDEX, _SMALL_CLAIM = 24, 8, 6
_NEARLY_FULL = bags.LONGEST - 1000


class Chooser:
    def __init__(self, system: System, effort: Effort) -> None:
        self.system, self.effort = system, effort
        self.heads: defaultdict[Predicate, list[Clause]] = defaultdict(list)
        roots = [*(goal.condition for goal in system.goals), *system.hints]
        for clause in system.clauses:
            self.heads[clause.head.predicate].append(clause)
            values = clause.head.values.items()
            roots += clause.condition, *(new for old, new in values if old is not system.events)
        self.atoms: defaultdict[Term, list[Term]] = defaultdict(list)
        """The comparisons in the model, under each of their summands."""
        self.converted: dict[Term, None] = {}
        """The integers that must stay within the range of floats."""
        self._written = {
            case
            for clause in self.heads[system.state]
            for term, value in clause.head.values.items()
            if term in system.fields and term not in system.tags
            for case in cases(value)
        }
        constants: set[Number] = set()
        self._of_floats: set[Number] = {0}
        """The constants that floats are set to or compared with."""
        for term in walk(roots):
            if term.op in ("le", "eq", "const") and (*term.args, term)[0].sort is REAL:
                self._of_floats.add(term.data)
            if term.op in ("le", "eq"):
                for _, part in summands(term.args[0])[0]:
                    self.atoms[part].append(term)
                if abs(term.data) < floats.EXACT:
                    if term.op == "le" or not system.fields.isdisjoint(variables(term)):
                        constants.update([term.data] * (term.args[0] not in system.tags))
                elif term.args[0].sort is INT and abs(term.data) > _HUGE:
                    self._convert(term)
            elif term.op == "const" and term.sort is not BOOL and abs(term.data) < floats.EXACT:
                constants.update([term.data] * (term.sort is REAL or term in self._written))
            elif (
                term.op == "apply" and term.data is floats.ROUNDED and term.high == floats.INFINITY
            ):
                self._convert(term)
        few = effort or len(constants) <= _FEW_CONSTANTS
        self.constants = sorted(constants, key=size)[:_MOST_CONSTANTS] if few else []
        self.stand_ins: defaultdict[Predicate, list[dict[Term, Term]]] = defaultdict(list)
        for use in system.premises.values():
            if use.predicate is not system.state:
                self.stand_ins[use.predicate].append({v: k for k, v in use.values.items()})
        compared = (atom for found in self.atoms.values() for atom in found)
        self._counters = Counters(system, dict.fromkeys(compared)) if effort else None
        self._in_loops = LoopGuesses(system, self.heads)

    @cached_property
    def _read(self) -> dict[Term, tuple[Predicate, Term]]:
        """The column from which each value was read."""
        uses = (use for use in self.system.premises.values() if use.predicate.of_rows)
        return {v: (use.predicate, column) for use in uses for column, v in use.values.items()}

    @cached_property
    def _given(self) -> dict[tuple[Predicate, Term], set[Term]]:
        """What the clauses set each variable to."""
        given = defaultdict(set)
        for head in (clause.head for clause in self.system.clauses):
            for term, value in head.values.items():
                given[head.predicate, term].update(cases(value))
        return given

    def _convert(self, term: Term) -> None:
        whole = (each for each in variables(term) if each.sort is INT and each.high is None)
        self.converted.update(dict.fromkeys(whole))

    def candidates(self, predicate: Predicate) -> Candidates:
        system, context = self.system, predicate.context
        if predicate is not system.state and not predicate.of_loop:
            # No item is tied to a total, and each would take counterexamples of its own.
            totals = {*system.totals, *system.state.own} - {
                *system.fields,
                *system.keys,
                system.now,
            }
            context = tuple(term for term in context if term not in totals)
        dimensions = tuple(dict.fromkeys((*predicate.own, *context)))
        written = self._comparisons(predicate, set(dimensions))
        numbers = [d for d in dimensions if d.sort is not BOOL and d not in self.system.tags]
        coordinates = [
            each for dimension in dimensions for each in self._coordinates(predicate, dimension)
        ]
        related = self._related(predicate, dimensions)
        minor = self.system.totals  # Equations tie these to what matters.
        marks: dict[Term, set[Number]] = {}
        for term in numbers:
            if term in predicate.own and term is not self.system.now and term not in minor:
                marks[term] = self._marks(predicate, term)
        for atom in written:
            marks.setdefault(atom.args[0], set()).add(atom.data)
        for a, b in related:
            if a in numbers and b in numbers and a.sort is b.sort:
                marks.setdefault(a - b, set()).add(0)
                if predicate is self.system.state and a.sort is INT and a.low is None is b.low:
                    marks.setdefault(a + b, set()).update(marks.get(a, ()), marks.get(b, ()))
        uppers: defaultdict[Term, set[Number]] = defaultdict(set)
        for term, found in marks.items():
            near = (-1, 0, 1) if term.sort is INT else (0,)
            found = {
                mark + step
                for mark in found
                for step in near
                if term.sort is REAL or type(mark) is int
            }
            uppers[term].update(found)
            uppers[-term].update(-mark for mark in found)
        limits = {term: _useful(term, found) for term, found in uppers.items()}
        limits |= {
            side: _useful(side, {0})
            for term in predicate.own
            if term in minor
            for side in (term, -term)
        }
        atoms = self._atoms(dimensions, written)
        for term in predicate.own if predicate.of_rows else ():
            if term in numbers and term.sort is INT and len(atoms[term]) > 1:  # It may be an index.
                atoms[term] = list(dict.fromkeys((*atoms[term], *_steps(term))))
        has_rows = predicate.of_rows or any(t in self.system.likely for t in predicate.own)
        counts = {t for t in numbers if t.sort is INT and t not in self.system.likely}
        plain = [(a, b) for a, b in related if REAL not in (a.sort, b.sort) or not counts & {a, b}]
        plain = plain * has_rows + self._settling(predicate)
        groups = self._pairs(atoms, related if self.effort else plain)
        if self.effort and predicate is self.system.state:
            groups += self._triples(atoms, related)
        groups += self._lags_by_flag(predicate, dimensions)
        of_sums = self._tests_of_sums() if self.effort and predicate is system.state else []
        flags = (term for term in dimensions if term.sort is BOOL and term in system.fields)
        groups += tuple(islice(product(of_sums, flags), _MOST_TESTED))
        paired = (*of_sums, *(atom for group in groups for atom in group))
        strict = (atom for atom in written if atom.op == "eq" or atom.args[0].sort is REAL)
        return Candidates(
            dimensions,
            tuple(coordinates),
            limits,
            tuple(dict.fromkeys((*strict, *paired))),
            groups,
            tuple(dict.fromkeys(self._guesses(predicate))),
        )

    def _comparisons(self, predicate: Predicate, dimensions: set[Term]) -> list[Term]:
        """Those in the model that speak of this predicate and of nothing else."""
        found = [atom for term in predicate.own for atom in self.atoms[term]]
        for formals in self.stand_ins[predicate]:
            found += [substitute(atom, formals) for term in formals for atom in self.atoms[term]]
        found = [atom.args[0] if atom.op == "not" else atom for atom in found]
        return [
            atom
            for atom in dict.fromkeys(found)
            if atom.op in ("le", "eq")
            and abs(atom.data) < floats.EXACT
            and all(part in dimensions for _, part in summands(atom.args[0])[0])
            and atom.args[0] not in self.system.tags
        ]

    def _coordinates(self, predicate: Predicate, dimension: Term) -> Iterator[Term]:
        tags = self._tags(dimension)
        yield from (indicator(equal(dimension, tag)) for tag in tags)
        if dimension.sort is BOOL:
            yield indicator(dimension)
        elif dimension.sort is INT and not (tags and dimension.high is not None):
            yield dimension

    def _tags(self, dimension: Term) -> Iterable[int]:
        known = self.system.tags
        if dimension.op == "ite":
            return next((known[case] for case in cases(dimension) if case in known), ())
        return known.get(dimension, ())

    def _marks(self, predicate: Predicate, term: Term) -> set[Number]:
        marks = {0, *self.constants}
        if term.sort is REAL and not self.effort:  # Each would take a counterexample of its own.
            marks &= self._of_floats
        for case in self._origins(predicate, term):
            ends = (end for end in (case.low, case.high) if end is not None)
            marks.update(end for end in ends if size(end) < floats.EXACT)
        if term.sort is REAL:
            marks.update(mark * sign for mark in _SIZES for sign in (1, -1))
        elif self.converted and predicate is not self.system.state:
            marks.update((-_HUGE, _HUGE))
        return marks

    def _origins(self, predicate: Predicate, term: Term) -> Iterator[Term]:
        """What it may be set to. An item's value is followed back through the queues it was in."""
        columns, seen = [(predicate, term)], {None, (predicate, term)}
        for column in columns:
            for case in self._given.get(column, ()):
                yield case
                if predicate.of_rows and self._read.get(case) not in seen:
                    seen.add(self._read[case])
                    columns.append(self._read[case])

    def _related(self, predicate: Predicate, dimensions: Sequence[Term]) -> list[tuple[Term, Term]]:
        """The pairs of dimensions that may constrain each other."""
        own, now = set(predicate.own) - self.system.sums, self.system.now
        dimensions = [term for term in dimensions if term not in self.system.totals]
        pairs = [(term, now) for term in predicate.own if term.sort is REAL and term is not now]
        if predicate is self.system.state:
            groups = [
                self._touched(clause, own) for clause in self.heads[predicate] if clause.frame
            ]
            groups = sorted(groups, key=len) if self.effort else []
        else:
            groups = (
                [list(dimensions)] if self.effort or len(dimensions) <= _SMALL_PREDICATE else []
            )
        place = {dimension: at for at, dimension in enumerate(dimensions)}
        for group in groups:
            every = combinations(sorted(group, key=place.__getitem__), 2)
            pairs += islice((pair for pair in every if pair[0] in own), _MOST_PAIRS)
        return list(dict.fromkeys(pairs))[:_MOST_PAIRS]

    def _settling(self, predicate: Predicate) -> list[tuple[Term, Term]]:
        """A claim that holds only once nothing is due ties its few numbers to what is due."""
        system, own = self.system, set(predicate.own)
        read = (
            mentioned(goal.failure) & own for goal in system.goals if goal.where == goal.contract
        )
        few = [terms for terms in read if len(terms) <= _SMALL_CLAIM]
        return [
            (due, term)
            for due in system.due
            for terms in few
            if due in terms
            for term in sorted(terms & system.fields, key=lambda term: term.serial)
            if term.sort is not REAL
        ]

    def _touched(self, clause: Clause, own: set[Term]) -> list[Term]:
        changes = clause.head.values
        read = variables(clause.condition, *changes.values())
        return [term for term in dict.fromkeys((*changes, *read)) if term in own]

    def _atoms(self, dimensions: Sequence[Term], written: Sequence[Term]) -> dict[Term, list[Term]]:
        """Under each dimension, the atoms that speak of it."""
        atoms: dict[Term, list[Term]] = {}
        keys = [key for key in self.system.keys if key in dimensions]
        for term in dimensions:
            atoms[term] = (
                [term] if term.sort is BOOL else [equal(term, tag) for tag in self._tags(term)]
            )
            atoms[term] += [equal(term, x) for x in self.system.likely.get(term, ())[:_MOST_TESTED]]
            if term.sort is INT and not atoms[term] and term not in keys:
                atoms[term] += term <= 0, *(term <= key for key in keys if term.high is None)
        for atom in written:
            for _, part in summands(atom.args[0])[0]:
                atoms[part].append(atom)
                if part is atom.args[0] and part.sort is INT:  # A step away from a test.
                    atoms[part] += [part <= atom.data + step for step in (-1, 0, 1)]
        return {
            term: [
                a.args[0] if a.op == "not" else a for a in dict.fromkeys(found) if a.op != "const"
            ]
            for term, found in atoms.items()
        }

    def _pairs(
        self, atoms: dict[Term, list[Term]], related: Sequence[tuple[Term, Term]]
    ) -> tuple[tuple[Term, ...], ...]:
        every = ((x, y) for a, b in related for x in atoms[a] for y in atoms[b] if x is not y)
        ordered = ((x, y) if x.serial < y.serial else (y, x) for x, y in every)
        return tuple(islice(dict.fromkeys(ordered), _MOST_PAIRS))

    def _lags_by_flag(
        self, predicate: Predicate, dimensions: Sequence[Term]
    ) -> tuple[tuple[Term, ...], ...]:
        if not self._counters or not (predicate.of_rows or predicate is self.system.state):
            return ()
        flags = [term for term in dimensions if term.sort is BOOL]
        flags += [equal(term, tag) for term in dimensions for tag in self._tags(term)]
        lags = self._counters.lags(predicate.own, dimensions)
        every = ((lag, flag) for lag in lags for flag in flags if flag.op != "const")
        plain = (tuple(a.args[0] if a.op == "not" else a for a in pair) for pair in every)
        return tuple(islice(plain, _MOST_LAGS))

    def _tests_of_sums(self) -> list[Term]:
        """Where the model tests what a loop has added up, the test may be one of a queue's sum."""
        system = self.system
        tests = (
            substitute(atom, {tally: total})
            for total in system.state.own
            if total in system.sums
            for tally in self._in_loops.from_zero
            for atom in self.atoms[tally]
            if atom.op == "le" and abs(atom.data) < floats.EXACT
            if all(part is tally or part in system.fields for _, part in summands(atom.args[0])[0])
        )
        plain = (test.args[0] if test.op == "not" else test for test in tests)
        return list(islice(dict.fromkeys(t for t in plain if t.op == "le"), _MOST_TESTED))

    def _triples(
        self, atoms: dict[Term, list[Term]], related: Sequence[tuple[Term, Term]]
    ) -> tuple[tuple[Term, ...], ...]:
        """Of the flags that the model tests, and of whether what it tests is zero."""
        tested = [term for term in atoms if term.sort is BOOL or self.atoms[term]]
        known = set(related)
        every = (
            tuple(sorted(group, key=lambda atom: atom.serial))
            for terms in combinations(
                [t for t in tested if t in self.system.fields][:_MOST_TESTED], 3
            )
            if known.issuperset(combinations(terms, 2))
            for group in product(
                *(atoms[t] if t in self.system.tags else atoms[t][:1] for t in terms)
            )
        )
        return tuple(islice(every, _MOST_TRIPLES))

    def _guesses(self, predicate: Predicate) -> Iterator[Term]:
        system = self.system
        if predicate is not system.state:
            yield from self._in_loops.of(predicate) if predicate.of_loop else ()
            return
        wishes = list(system.claimed)
        if self.effort:
            wishes += [~goal.failure for goal in system.goals if goal.from_state]
        own = set(predicate.own)
        for wish in wishes:
            yield from (part for part in conjuncts(wish) if own.issuperset(variables(part)))
        yield from spent_when_due(system, self.heads[predicate], self._of_floats)
        for term in predicate.own:
            if term.sort is REAL and (least := self._least_positive(term)):
                yield (term <= 0) | (term >= least)
            if self.effort and term.sort is REAL and term is not system.now:
                yield floats.is_whole(term)
            unbounded = term.sort is INT and term.high is None and term not in system.keys
            if term in self.converted or (unbounded and self.effort and self.converted):
                yield from (side <= system.events * _GROWTH for side in (term, -term))

    def _least_positive(self, term: Term) -> Number | None:
        """Of a field that is only ever set to constants, such as a rate that may be zero."""
        heads = (clause.head.values for clause in self.heads[self.system.state])
        given = {case for values in heads for case in cases(values.get(term, term))} - {term}
        if any(case.op != "const" for case in given):
            return None
        return min((case.data for case in given if case.data > 0), default=None)


def _steps(term: Term) -> Iterator[Term]:
    return (atom for atom in (term <= at for at in range(_SMALL_INDEX)) if atom.op == "le")


def _useful(term: Term, marks: set[Number]) -> list[Number]:
    """Those that lie within the term's own range, and say more than that memory is finite."""
    return sorted(
        mark
        for mark in marks
        if (term.low is None or mark >= term.low) and (term.high is None or mark < term.high)
        if not _NEARLY_FULL < size(mark) <= bags.LONGEST + 1
    )
