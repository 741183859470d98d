"""The choice between the native engine and the reference kernel."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from attrs import frozen

from verides.experiments.measure_names import in_events
from verides.kernel.advance import Limits, Run, advance_within
from verides.kernel.advance import Pulse as Pulse
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.libraries import lacking

if TYPE_CHECKING:
    from verides.native import Engine as Compiled

EngineName: TypeAlias = Literal["auto", "native", "reference"]


@frozen
class Engine:
    """A model made ready to run."""

    model: Model[Any]
    compiled: Compiled[Any] | None = None
    may_fall_back: bool = False
    compile_seconds: float = 0.0
    refusal: str | None = None
    """Why `auto` did not go native."""

    @property
    def name(self) -> Literal["native", "reference"]:
        return "reference" if self.compiled is None else "native"

    @cached_property
    def counts(self) -> tuple[str, ...]:
        """The totals that the events spell out, which are 0 in a run that never adds to them."""
        return tuple(name for name, kind in in_events(self.model).items() if kind == "count")

    def advance(
        self, snapshot: Snapshot[Any], limits: Limits, pulse: Pulse | None
    ) -> tuple[Run[Any], str | None]:
        """The run and, if the reference kernel had to take it over, the reason."""
        reason = None
        if self.compiled is not None:
            from verides.native import Outgrown

            try:
                return self.compiled.advance(snapshot, limits, pulse), None
            except Outgrown as outgrown:
                snapshot, reason = outgrown.snapshot, outgrown.reason
            if not self.may_fall_back:
                raise LimitError(
                    f"the native engine cannot go on from time {snapshot.time:.12g}: {reason}. "
                    "The engine `auto` goes on in the reference kernel."
                )
        return advance_within(self.model, snapshot, limits, pulse), reason


def choose(
    model: Model[Any], wanted: EngineName, condition: Callable[[Any], object] | None
) -> Engine:
    if wanted not in get_args(EngineName):
        raise ModelError(f"the engine is auto, native or reference, not {wanted!r}")
    if wanted == "reference":
        return Engine(model)
    began = time.perf_counter()
    from verides.compiler import Unsupported

    try:
        from verides.native import load

        compiled = load(model, condition)
    except ModuleNotFoundError as error:
        if wanted == "native" or not (library := lacking(error)):
            raise
        return Engine(model, refusal=library)
    except Unsupported as refusal:
        if wanted == "native":
            raise
        return Engine(model, compile_seconds=time.perf_counter() - began, refusal=str(refusal))
    return Engine(model, compiled, wanted == "auto", time.perf_counter() - began)
