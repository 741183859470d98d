"""A model as Horn clauses: unknown predicates, what each must include, and what must not happen.

One predicate describes the state between events. Each loop head has one, and so have the rows of
each queue and the arguments of each pending event. Any facts that satisfy every clause hold in
every run, however they were found.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from attrs import define, field, frozen

from verides.checking.proof.balancing import balanced
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    all_of,
    equal,
    implies,
    mentioned,
    range_of,
    substitute,
    variable,
    variables,
)
from verides.compiler.actions import Exit
from verides.kernel.places import Place


@frozen(eq=False, slots=False)
class Predicate:
    name: str
    own: tuple[Term, ...]
    """The variables that it describes."""
    context: tuple[Term, ...] = ()
    """Other terms that its facts may mention."""

    @cached_property
    def ranges(self) -> tuple[Term, ...]:
        return tuple(all_of(range_of(term)) for term in self.own)

    @property
    def of_rows(self) -> bool:
        """Whether it describes the items of a queue in the state, or pending arguments."""
        return self.name.startswith("each ")

    @property
    def of_loop(self) -> bool:
        """Whether it describes the variables at a loop's head."""
        return self.name.startswith("a loop ")


@frozen(eq=False, slots=False)
class Application:
    predicate: Predicate
    values: Mapping[Term, Term]
    """What stands for each variable. One that is left out stands for itself."""

    @cached_property
    def _instances(self) -> dict[Term, Term]:
        return {}

    @cached_property
    def _changes(self) -> dict[Term, Term]:
        return {}

    def of(self, fact: Term) -> Term:
        if self.values.keys().isdisjoint(mentioned(fact)):
            return fact
        if fact not in self._instances:
            self._instances[fact] = (
                after if (after := substitute(fact, self.values)) is fact else balanced(after)
            )
        return self._instances[fact]

    def keeps(self, fact: Term) -> Term:
        """The same as `of`, given the fact. Of an equation, only what changes is left."""
        if fact.op != "eq" or self.values.keys().isdisjoint(mentioned(fact)):
            return self.of(fact)
        if fact not in self._changes:
            side = fact.args[0]
            self._changes[fact] = balanced(equal(substitute(side, self.values), side))
        return self._changes[fact]


@frozen(eq=False)
class Clause:
    """Wherever `condition` holds, so does `head`."""

    name: str
    condition: Term
    head: Application
    from_state: bool
    """Whether the state's predicate is a premise. It is not at the start."""
    frame: bool = False
    """Whether the head's own facts are premises too, so that only changed ones need showing."""


@frozen(eq=False)
class Goal:
    """`given` and `failure` never hold together."""

    contract: str | Exit
    where: str
    reason: str
    place: Place | None
    given: Term
    failure: Term
    from_state: bool

    @property
    def condition(self) -> Term:
        return self.given & self.failure


@frozen(eq=False)
class Move:
    """A step that can follow another with no time between them."""

    name: str
    condition: Term
    after: Application
    lucky: Callable[[], Term]
    """Gives what, with probability 1, comes true of its draws again and again if it goes on."""


@define
class System:
    state: Predicate = field(init=False)
    background: list[Term] = field(factory=list)
    """True of the state's variables by their very meaning."""
    predicates: list[Predicate] = field(factory=list)
    clauses: list[Clause] = field(factory=list)
    goals: list[Goal] = field(factory=list)
    turns: list[list[Goal]] = field(factory=list)
    """For each loop that need not end, goals of which any one shows that it does."""
    moves: list[Move] = field(factory=list)
    premises: dict[Term, Application] = field(factory=dict)
    """The boolean variable that stands in a condition for each use of a predicate."""
    tags: dict[Term, Mapping[int, str]] = field(factory=dict)
    """For the tag of a union or an enum, what each value stands for."""
    claimed: dict[Term, str] = field(factory=dict)
    """What the model's claims and fields say of the state, each with its contract."""
    fields: set[Term] = field(factory=set)
    """The variables for the model's own scalars, and for the lengths of its queues."""
    totals: set[Term] = field(factory=set)
    """The variables for the counts and sums of the bags that loops carry."""
    sums: set[Term] = field(factory=set)
    """The variables for the sums of columns in the state's bags."""
    likely: dict[Term, Sequence[int]] = field(factory=dict)
    """For a column of such a bag, the values by which its rows are counted."""
    due: list[Term] = field(factory=list)
    """For each rule that can have any, how many of its pending events were given no delay."""
    hints: list[Term] = field(factory=list)
    """Comparisons that are worth trying in an invariant, though the model makes none of them."""
    cuts: set[str] = field(factory=set)
    """The contracts after whose breach no step goes on."""
    assumptions: dict[str, None] = field(factory=dict)
    now: Term = field(init=False)
    events: Term = field(init=False)
    """One more than the number of events so far."""
    keys: tuple[Term, ...] = ()
    """The integers in the key by which rows and pending events are counted. It is any key."""
    _uses: dict[Term, list[Term]] = field(factory=dict)

    def predicate(self, name: str, own: Sequence[Term], context: Sequence[Term] = ()) -> Predicate:
        self.predicates.append(Predicate(name, tuple(own), tuple(context)))
        return self.predicates[-1]

    def premise(self, predicate: Predicate, values: Mapping[Term, Term]) -> Term:
        holds = variable(f"facts of {predicate.name}", BOOL)
        self.premises[holds] = Application(predicate, values)
        return holds

    def uses(self, condition: Term) -> list[Term]:
        if condition not in self._uses:
            self._uses[condition] = [v for v in variables(condition) if v in self.premises]
        return self._uses[condition]


@define
class Segment:
    """One pass through some code: the branches taken so far, and what has been learnt on the way.

    A clause or a goal sees only what was assumed before it, so a loop cannot justify itself.
    """

    system: System
    name: str
    from_state: bool = True
    given: Term = TRUE
    path: tuple[Term, ...] = ()
    asked: Term = TRUE
    """When the kernel runs this code at all. Only goals depend on it."""
    enabled: Term = TRUE
    """How every path starts. It may speak of the whole model, so what is learnt leaves it out."""

    @property
    def here(self) -> Term:
        return self.given & all_of(self.path)

    def assume(self, fact: Term) -> None:
        branches = (test for test in self.path if test is not self.enabled)
        self.given &= implies(all_of(branches), fact)

    def derive(self, head: Application, provided: Term = TRUE, frame: bool = False) -> None:
        if (condition := self.here & provided) is not FALSE:
            self.system.clauses.append(Clause(self.name, condition, head, self.from_state, frame))

    def require(self, contract: str | Exit, holds: Term, reason: str, place: Place | None) -> Term:
        """Sets a goal, and assumes nothing: no proof leans on a breach having ended the run."""
        failure = all_of((self.asked, *self.path, ~holds))
        goal = Goal(contract, self.name, reason, place, self.given, failure, self.from_state)
        self.system.goals.append(goal)
        return ~failure
