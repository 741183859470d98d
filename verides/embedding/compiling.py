"""When to compile: once the reference kernel has cost, or is about to cost, as much as that.

All the simulations of a model pay towards it, so many short episodes go native too.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from attrs import define

from verides.kernel.model import Model
from verides.libraries import lacking

if TYPE_CHECKING:
    from verides.native import Engine
    from verides.native.templates import Templates

Condition = Callable[[Any], object]
COMPILING = 0.5
"""What compiling is taken to cost, in seconds, for the smallest of models."""
_RULES_THAT_DOUBLE, _PATIENCE = 16, 20
_MOST_KEPT = 64


class Account:
    """What has been spent for want of some machine code, and what that would cost to get."""

    def __init__(self, price: float) -> None:
        self.price, self.spent = price, 0.0


class Family:
    """A model and its forks. Those that differ only in floats share their machine code."""

    account: Account | None = None
    _templates: Templates | None = None

    def engine(self, model: Model[Any], again: Callable[[], Model[Any]]) -> Engine[Any]:
        from verides.native.templates import Templates

        self._templates = self._templates or Templates()
        began, before = perf_counter(), self._templates.compilations
        engine = self._templates.engine((model, None), lambda: (again(), None))
        assert self.account
        # A first compilation cannot know which floats will vary, so a second soon follows.
        is_early = before < self._templates.compilations <= 2
        self.account.price, self.account.spent = 0.0 if is_early else perf_counter() - began, 0.0
        return engine


@define
class Code:
    """The machine code for a model and one condition."""

    account: Account
    engine: Engine[Any] | None = None
    refusal: str | None = None
    is_under_way: bool = False
    shared: Callable[[Model[Any]], Engine[Any]] | None = None

    def compile(self, model: Model[Any], condition: Condition | None, must: bool = False) -> None:
        from verides.compiler import Unsupported

        try:
            from verides.native import load

            self.engine = self.shared(model) if self.shared else load(model, condition)
        except (Unsupported, ModuleNotFoundError) as error:
            self.refusal = str(error) if isinstance(error, Unsupported) else lacking(error)
            if must or not self.refusal:
                raise

    def consider(
        self, model: Model[Any], condition: Condition | None, ahead: float, seconds_left: float
    ) -> None:
        """`ahead` is what the reference kernel is expected to take over the rest of an advance."""
        account = self.account
        if (
            self.engine
            or self.refusal
            or self.is_under_way
            or account.spent + ahead < account.price
        ):
            return
        if seconds_left > _PATIENCE * max(account.price, COMPILING):
            self.compile(model, condition)
        else:  # Compiling cannot be cut short, and the host has a deadline.
            self.is_under_way = True
            threading.Thread(target=self.compile, args=(model, condition), name="verides").start()

    def lapse(self) -> None:
        """The code is out of date. Twice the price, in case that keeps happening."""
        self.engine, self.is_under_way, self.shared = None, False, None
        self.account = Account(2 * max(self.account.price, COMPILING))


class CodeStore:
    def __init__(self, model: Model[Any]) -> None:
        self._price = COMPILING * (1 + len(model.plan.rules) / _RULES_THAT_DOUBLE)
        self.plain = Code(Account(self._price))
        self._codes: dict[Hashable, Code] = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, model: Model[Any]) -> CodeStore:
        found: CodeStore = model.kept.get(cls) or model.kept.setdefault(cls, cls(model))
        return found

    def join(self, family: Family, again: Callable[[], Model[Any]]) -> None:
        """`again` builds the model anew."""
        self.plain.account = family.account = family.account or self.plain.account
        self.plain.shared = partial(family.engine, again=again)

    def code(self, condition: Hashable) -> Code:
        with self._lock:
            code = self._codes.pop(condition, None) or Code(Account(self._price))
            self._codes[condition] = code
            if len(self._codes) > _MOST_KEPT:
                del self._codes[next(iter(self._codes))]
            return code
