"""Whether a `recoverable` claim is lost for good in a given snapshot."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from verides.checking.exploration import laws
from verides.checking.exploration.dependence import Dependence
from verides.checking.exploration.machine import Machine, truth_of
from verides.checking.exploration.search import Search
from verides.checking.exploration.slicing import Slice
from verides.checking.exploration.units import constant, units_of
from verides.checking.runs import Hit, Play
from verides.compiler import Program, Purpose, Unsupported, actions, compile_model
from verides.compiler.actions import Call, Exit
from verides.compiler.ir import FLOAT, INT, Block, Function, Instruction, Return, Var
from verides.compiler.layout import Misfit
from verides.kernel import clock, stopwatch
from verides.kernel.fields import said_state
from verides.kernel.model import Model
from verides.kernel.places import place_of
from verides.kernel.plan import Claim
from verides.kernel.records import part_at
from verides.kernel.snapshot import Snapshot
from verides.native.runtime.search import agenda, frame, zones

_FIRST_STAGE, _LONGEST = 20_000, 120.0  # states, seconds


def loss(play: Play, claim: Claim, deadline: float, program: Program | None = None) -> Hit | None:
    """That the claim can never hold again from where the run has got to, if that can be shown."""
    snapshot = play.snapshot
    deadline = min(deadline, stopwatch.now() + _LONGEST)
    if not (snapshot and play.moments):
        return None
    if not _is_lost(play.model, program, claim.name, snapshot, deadline):
        return None
    state = said_state(part_at(snapshot.state, claim.scope.path))
    detail = f"it is false of {state}, and of every state that can follow"
    return Hit(play.moments[-1], detail, place_of(claim.function))


def _is_lost(
    model: Model[Any], program: Program | None, claim: str, snapshot: Snapshot[Any], deadline: float
) -> bool:
    """True only if a complete graph of all that may follow has the claim true nowhere."""
    if snapshot.stopped is not None:
        return False
    try:
        program = program or compile_model(model, Purpose.ANALYSE)
        units = list(units_of(program, _calendar(program, snapshot), snapshot.state))
        dependence = Dependence(program, units)
    except (Unsupported, Misfit):
        return False
    cut = Slice(dependence, claim.__eq__)
    if claim in cut.unchecked:
        cut = Slice(dependence, claim.__eq__, with_counters=True)
    if claim in cut.unchecked or Exit.UNMODELLED in cut.unchecked:
        return False
    machine, stage = Machine(cut), _FIRST_STAGE
    searches = [Search(machine, timing=timing) for timing in (False, True)]
    while searches:
        for search in list(searches):
            search.advance(deadline, stage)
            # A run that stops or breaks a contract says nothing of what could have followed.
            may_end = (search.marks[:, 0] & frame.CUT).any()
            if may_end or any(map(search.sightings, (truth_of(claim), claim, Exit.UNMODELLED))):
                searches.remove(search)
            elif search.is_complete:
                return True
            elif search.states < stage or search.is_over:
                searches.remove(search)
        stage *= 4
    return False


def _calendar(program: Program, snapshot: Snapshot[Any]) -> Function:
    """A start that schedules what the snapshot has pending."""
    block, loose = Block(ending=Return(())), _always_loose(program)
    for calendar, now in ((snapshot.paused, 0), (snapshot.calendar, snapshot.ticks)):
        for entry in sorted(calendar, key=lambda entry: entry.sequence):
            ticks, delay = clock.remaining_at(now, entry.due), Var(INT)
            if entry.event in loose and 0 < ticks < clock.NEVER:
                made = Call(agenda.span.__name__), (0, zones.BELOW_ZERO, zones.UNBOUNDED)
            else:
                made = Call(agenda.span_of_ticks.__name__), (ticks, ticks)  # type: ignore[assignment]
            layout = program.events[entry.event].arguments
            leaves = map(constant, layout.encode(entry.args), layout.types)
            block.instructions += [
                Instruction(*made, (delay,)),
                Instruction(actions.Schedule(entry.event), (delay, entry.priority, *leaves), ()),
            ]
            if calendar is snapshot.paused:  # It is the only one that is running so far.
                block.instructions.append(
                    Instruction(actions.Alter("pause", entry.event, 0), (), ())
                )
    return Function("start", (Var(FLOAT),), (block,))


def _always_loose(program: Program) -> set[int]:
    """The rules whose delay can always be any time, so that what was drawn need not be kept."""
    kinds = defaultdict(set)
    for function in program.functions:
        delays = {
            each.results[0]: (laws.kind_of(each.action), *each.args[:2])
            for each in function.instructions
            if isinstance(each.action, actions.Delay)
        }
        for each in function.instructions:
            if isinstance(each.action, actions.Schedule):
                kinds[each.action.rule].add(delays.get(each.args[0]))  # type: ignore[arg-type]
    any_time, at_once = (agenda.ANY_TIME, 0.0, math.inf), (agenda.ANY_KIND, 0.0, 0.0)
    return {rule for rule, found in kinds.items() if found <= {any_time, at_once}}
