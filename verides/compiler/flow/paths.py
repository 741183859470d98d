"""Control flow: following each way through the code, and joining the ways again."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, NoReturn, TypeAlias, cast

from attrs import frozen

from verides.compiler.actions import Exit, Require
from verides.compiler.errors import DeadEnd, TooLarge, Unsupported
from verides.compiler.flow import loops, tabulating
from verides.compiler.flow.builder import Builder, below
from verides.compiler.flow.junctions import Arrival, Junction, Path
from verides.compiler.flow.symbolic import Edits, OneOf, Value
from verides.compiler.ir import Branch, Jump, Operand
from verides.compiler.shapes import Tags
from verides.kernel.places import Place


@frozen
class Style:
    """The choices in which code for a run differs from code for a proof."""

    widest: int
    """A longer tuple is kept as rows."""
    unrolled: int
    """A longer loop stays a loop."""
    opens_distributions: bool
    eats_rows: bool


class Handler(NamedTuple):
    """An `except` clause. It may have no classes, and then hides the clauses around it."""

    kinds: tuple[type, ...] = ()
    label: object = None
    contract: str | Exit | None = None


Step: TypeAlias = Callable[[], Value]
Ending: TypeAlias = Callable[[list[dict[Hashable, Value]]], Sequence[Hashable]]


class Paths(Builder):
    """A builder with a current path. Whatever cannot go on along it raises `DeadEnd`."""

    def __init__(self, style: Style, tags: Tags, contract: str | Exit) -> None:
        super().__init__()
        self.style, self.tags, self.contract = style, tags, contract
        self.place: Place | None = None
        self.store: dict[Hashable, Value] = {}
        """Every variable, and the content of every `Ref`."""
        self.edits: dict[Operand, Edits] = {}
        """What is known of the `Rows` that were made from those that `rechecking` follows."""
        self.handlers: tuple[Handler, ...] = ()
        """Those of each `try` that is under way, in the order in which an error meets them."""
        self.changing: Sequence[Hashable] = ()
        """The variables that a loop begun here will probably change."""
        self.is_over_names = False
        """Whether a loop over constant strings is under way, which could be unrolled instead."""
        self._doubt: object = None
        self._leaving: list[tuple[object, Arrival]] = []

    # Failing.

    def require(
        self,
        condition: Operand,
        reason: str,
        contract: str | Exit | None = None,
        error: type | None = None,
    ) -> None:
        """`error` is the class that Python raises otherwise, where that is sure."""
        condition = self.settled(condition)
        for kinds, label, blamed in self.handlers:
            if not (error and kinds and blamed == self.contract):
                contract = Exit.UNMODELLED  # Only Python can say whether it is caught.
                break
            if issubclass(error, kinds):
                return self.leave_unless(condition, label)
        if self._doubt is not None:
            self.leave_unless(condition, self._doubt)
        elif condition is not True:
            self.emit(Require(contract or self.contract, reason, self.place), (condition,))
            if condition is False:
                raise DeadEnd
            self.assume(condition, True)

    def fail(
        self, reason: str, contract: str | Exit | None = None, error: type | None = None
    ) -> NoReturn:
        self.require(False, reason, contract, error)
        raise DeadEnd

    @property
    def is_trying(self) -> bool:
        """Whether an error here may do anything but break a contract and end the event."""
        return bool(self.handlers) or self._doubt is not None or isinstance(self.contract, Exit)

    @contextmanager
    def handling(self, handlers: tuple[Handler, ...]) -> Iterator[None]:
        outer, self.handlers = self.handlers, handlers
        try:
            yield
        finally:
            self.handlers = outer

    @contextmanager
    def under(self, contract: str | Exit) -> Iterator[None]:
        """Blame errors on this contract for a while."""
        outer, self.contract = self.contract, contract
        try:
            yield
        finally:
            self.contract = outer

    def unless_passed(self, trial: Step, otherwise: Step) -> None:
        """Take the second step only where a requirement of the first would fail."""

        def tried(passed: object, doubt: object) -> NoReturn:
            self._doubt = doubt
            try:
                trial()
            finally:
                self._doubt = None
            self.leave(passed)

        def both(passed: object) -> None:
            self.scope(partial(tried, passed))
            otherwise()

        self.scope(both)

    # Branching.

    @contextmanager
    def variable(self, value: Value) -> Iterator[Hashable]:
        key = object()
        self.store[key] = value
        yield key
        del self.store[key]

    def here(self) -> Path:
        return Path(self.block, self.store)

    def resume(self, path: Path) -> None:
        self.block, self.store = path.block, path.store

    def split(self, condition: Operand) -> tuple[list[Path], list[Path]]:
        """The path on which the condition holds, if any, and the one on which it does not."""
        condition = self.settled(condition)
        if isinstance(condition, bool):
            return ([self.here()], []) if condition else ([], [self.here()])
        then, otherwise = (
            Path(below(self.block), self.store),
            Path(below(self.block), {**self.store}),
        )
        self.block.ending = Branch(condition, then.block, otherwise.block)
        for path, truth in ((then, True), (otherwise, False)):
            self.resume(path)
            self.assume(condition, truth)
        return [then], [otherwise]

    def follow(self, paths: Sequence[Path], step: Step) -> list[Arrival]:
        """Join these paths and take a step. The list is empty if that leads nowhere."""
        if not paths:
            return []
        try:
            self.meet(paths)
            value = step()
        except DeadEnd:
            return []
        return [Arrival(self.here(), value)]

    def either(self, condition: Operand, then: Step, otherwise: Step) -> Value:
        condition = self.settled(condition)
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        yes, no = self.split(condition)
        return self.join(self.follow(yes, then) + self.follow(no, otherwise))

    def narrowed(self, value: Value) -> Value:
        """Without the variants that the branches taken have ruled out."""
        if not isinstance(value, OneOf):
            return value
        left = {n: value.variants[n] for n in self.possible_among(value.tag, value.variants)}
        if len(left) == 1:
            return next(iter(left.values()))
        return (
            OneOf(value.tag, left, value.zeroed) if 0 < len(left) < len(value.variants) else value
        )

    def cases(self, value: Value, step: Callable[[Value], Value]) -> Value:
        """Take a step for whichever variant the value is."""
        if isinstance(value, OneOf) and isinstance(value := self.narrowed(value), OneOf):
            return self._each_variant(value, step)
        return step(value)

    def _each_variant(self, value: OneOf, step: Callable[[Value], Value]) -> Value:
        arrivals, refusals, passed = [], [], set()

        def take(variant: Value) -> Value:
            def give_up(error: Unsupported) -> NoReturn:
                refusals.append(error)
                self.fail(str(self.placed(error)), Exit.UNMODELLED)

            # Shapes are generous, so a variant that cannot be compiled may never turn up.
            return self.attempt(lambda: step(variant), give_up)

        answers = tabulating.answers_of(self, value, step)
        last = None if answers else next(reversed(value.variants))
        rest = [self.here()]
        for number, variant in value.variants.items():
            for path in () if number in answers else rest:
                self.resume(path)
                match, rest = self.split(number == last or self.compute("eq", value.tag, number))
                for arrival in self.follow(match, partial(take, variant)):
                    arrivals.append(arrival)
                    passed.add(number)
        if answers:
            arrivals += self.follow(rest, lambda: tabulating.by_tag(self, value.tag, answers))
            passed.update(answers)
        if refusals and not arrivals:
            raise refusals[0]
        result = self.join(arrivals)
        for number in value.variants:
            if number not in passed:
                self.assume(self.compute("eq", value.tag, number), False)
        return result

    def where(self, value: Value, test: Callable[[Value], Value]) -> Operand | None:
        """Whether a test holds, if the tag alone settles that. The test must emit nothing."""
        answers = {number: test(variant) for number, variant in value.variants.items()}
        if None in answers.values():
            return None
        wanted = sum(answers.values()) * 2 <= len(answers)
        tags = [number for number, answer in answers.items() if answer == wanted]
        if tabulating.is_many(self, len(tags)):
            return cast("Operand", tabulating.by_tag(self, value.tag, answers))
        found: Operand = self.any_of(self.compute("eq", value.tag, number) for number in tags)
        return found if wanted else self.compute("not", found)

    # Leaving early.

    def scope(self, step: Callable[[object], Value], ending: Ending | None = None) -> Value:
        """Take a step that is handed a label, to which it may `leave`.

        The variables that `ending` names are dropped however it is left, which spares merging them.
        """
        label, mark = object(), len(self._leaving)
        try:
            value = step(label)
            if len(self._leaving) == mark:  # Most have one way through.
                for key in ending([self.store]) if ending else ():
                    self.store.pop(key, None)
                return value
            arrivals = [(label, Arrival(self.here(), value))]
        except DeadEnd:
            arrivals = []
        later = self._leaving[mark:] + arrivals
        self._leaving[mark:] = [entry for entry in later if entry[0] is not label]
        if ending:
            stores = [arrival.path.store for _, arrival in later]
            for key in ending(stores):
                for store in stores:
                    store.pop(key, None)
        return self.join([arrival for target, arrival in later if target is label])

    def leave(self, label: object, value: Value = None) -> NoReturn:
        self._leaving.append((label, Arrival(self.here(), value)))
        raise DeadEnd

    def leave_unless(self, condition: Operand, label: object, value: Value = None) -> None:
        self.pass_only(self.split(condition), label, value)

    def pass_only(
        self, ways: tuple[list[Path], list[Path]], label: object, value: Value = None
    ) -> None:
        """Go on along the first paths, while the others leave."""
        self._leaving += [(label, Arrival(path, value)) for path in ways[1]]
        self.meet(ways[0])

    @property
    def departures(self) -> int:
        return len(self._leaving)

    def loop(self, turn: Step, counter: Hashable = None, is_open: bool = False) -> NoReturn:
        loops.loop(self, turn, [counter, *self.changing], is_open)

    @contextmanager
    def expecting(self, changing: Sequence[Hashable]) -> Iterator[None]:
        outer, self.changing = self.changing, changing
        try:
            yield
        finally:
            self.changing = outer

    # Trying again.

    def checkpoint(self) -> Callable[[], None]:
        """A function that forgets all that is emitted from here on."""
        block, store, mark, place = self.block, self.store, len(self._leaving), self.place

        def restore() -> None:
            del self._leaving[mark:]
            self.block, self.store, self.place = below(block), {**store}, place
            block.ending = Jump(self.block, ())

        restore()
        return restore

    def attempt(self, step: Step, otherwise: Callable[[Unsupported], Value]) -> Value:
        restore = self.checkpoint()
        try:
            return step()
        except TooLarge:
            raise
        except Unsupported as error:
            refusal = self.placed(error)
        restore()
        return otherwise(refusal)

    def placed(self, error: Unsupported) -> Unsupported:
        error.place = error.place or self.place
        return error

    # Joining.

    def meet(self, paths: Sequence[Path]) -> None:
        """Join paths that bring no value."""
        if len(paths) == 1:
            self.resume(paths[0])
        else:
            self.join([Arrival(path, None) for path in paths])

    def join(self, arrivals: Sequence[Arrival]) -> Value:
        if not arrivals:
            raise DeadEnd
        if len(arrivals) == 1:
            self.resume(arrivals[0].path)
            return arrivals[0].value
        return Junction(self, [arrival.path for arrival in arrivals]).close(arrivals)
