"""The IR's operations on `Rows`, over bags."""

from itertools import permutations

from attrs import evolve

from verides.checking.proof.bags import (
    Bag,
    Listed,
    Row,
    at_position,
    choose,
    flat,
    listing,
    sums_have_signs,
    unknown_bag,
)
from verides.checking.proof.horn import Segment
from verides.checking.proof.sharing import Shared
from verides.checking.proof.survey import Survey
from verides.checking.proof.terms import FALSE, TRUE, ZERO, Term, all_of, between, equal, implies

_EXACT_TABLE = 256
_REMEMBERED = 8


class Sequences:
    """Remembers what was read, so that one position gives one row."""

    def __init__(self, segment: Segment, survey: Survey, shared: Shared) -> None:
        self.segment, self.survey, self.shared = segment, survey, shared
        self._reads: dict[Bag, dict[Term, tuple[Term, Row]]] = {}
        self._prefixes: dict[Bag, dict[Term, Bag]] = {}

    def get(self, bag: Bag, at: Term) -> Row:
        holds, row = self._read(bag, at)
        self.segment.assume(implies(_inside(bag, at), holds))
        self.survey.read(bag.kind, row)
        return row

    def _read(self, bag: Bag, at: Term) -> tuple[Term, Row]:
        reads = self._reads.setdefault(bag, {})
        if at in reads:
            return reads[at]
        rows = _rows(bag)
        if rows:
            holds, row = TRUE, at_position(rows, at)
        elif bag.end_of:
            holds, row = self._read(bag.end_of, bag.end_of.size - bag.size + at)
            holds &= bag.without(row).consistent
        else:
            holds, row = self.shared.row(bag, at)
            for other, (_, seen) in list(reads.items())[-_REMEMBERED:]:
                alike = all_of(map(equal, flat(row), flat(seen)))
                holds &= implies(equal(at, other), alike)
        reads[at] = holds, row
        return holds, row

    def insert(self, bag: Bag, at: Term, *row: Term | Bag) -> Bag:
        self.survey.written(bag.kind, row)
        rows = _rows(bag)
        if rows is not None and at.op == "const":
            return listing(bag.kind, (*rows[: at.data], row, *rows[at.data :]))
        return bag.adding(row)

    def delete(self, bag: Bag, at: Term) -> Bag:
        shorter: Bag = choose(_inside(bag, at), bag.without(self.get(bag, at)), bag)
        if not bag.end_of:  # A loop that walks it meets each row anyway.
            self.segment.assume(sums_have_signs(shorter))
        return shorter

    def set(self, bag: Bag, at: Term, *row: Term | Bag) -> Bag:
        self.survey.written(bag.kind, row)
        changed: Bag = choose(_inside(bag, at), bag.without(self.get(bag, at)).adding(row), bag)
        return changed

    def slice(self, bag: Bag, start: Term, stop: Term) -> Bag:
        part = evolve(unknown_bag(bag.kind, "len(slice)"), members=bag.members)
        valid = between(0, start, stop) & (stop <= bag.size)
        self.segment.assume(part.consistent & bag.plus(part, -1).consistent)
        self.segment.assume(implies(valid, equal(part.size, stop - start)))
        if bag.totals:
            exact = self._prefix(bag, stop).plus(self._prefix(bag, start), -1)
            self.segment.assume(implies(valid, _alike(part, exact)) & sums_have_signs(part))
        return part

    def _prefix(self, bag: Bag, stop: Term) -> Bag:
        """The totals before a position. They tie `t[:i]`, `t[i]` and `t[i + 1:]` to each other."""
        ends = {ZERO: listing(bag.kind, ()), bag.size: bag}
        if stop in ends:
            return ends[stop]
        cuts = self._prefixes.setdefault(bag, {})
        own = cuts.setdefault(stop, evolve(unknown_bag(bag.kind, "len(slice)"), size=stop))
        for other in (*ends.items(), *list(cuts.items())[-_REMEMBERED:]):
            for (low, shorter), (high, longer) in permutations((other, (stop, own))):
                valid, gap = between(0, low, high) & (high <= bag.size), longer.plus(shorter, -1)
                self.segment.assume(implies(valid, gap.consistent))
                if (is_one := valid & equal(low + 1, high)) is not FALSE:
                    holds, row = self._read(bag, low)
                    self.segment.assume(
                        implies(is_one, holds & _alike(gap, listing(bag.kind, [row])))
                    )
        return own

    def concat(self, first: Bag, second: Bag) -> Bag:
        return first.plus(second)

    def length(self, bag: Bag) -> Term:
        return bag.size


def _alike(a: Bag, b: Bag) -> Term:
    return all_of(map(equal, a.totals, b.totals))


def _inside(bag: Bag, at: Term) -> Term:
    return between(0, at, bag.size - 1)


def _rows(bag: Bag) -> tuple[Row, ...] | None:
    if bag.in_order and isinstance(bag.members, Listed) and len(bag.members.rows) <= _EXACT_TABLE:
        return bag.members.rows
    return None
