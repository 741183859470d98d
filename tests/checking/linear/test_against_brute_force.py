"""Each linear method by itself, since on a net this small the first would decide everything.

VERIDES_NETS sets how many nets are tried.
"""

import os
import time
from random import Random

import pytest

import verides as vd
from tests.campaigns import slow_except
from tests.checking.linear.generated import brute_force, met_at, net, system_of
from tests.checking.proof.rig import recheck
from verides.checking.linear.conditions import FALSE, is_met
from verides.checking.linear.engines import Searcher, Tables, Walker
from verides.checking.linear.equation import Equation, Refuted
from verides.checking.linear.following import followed
from verides.checking.linear.paths import shortened
from verides.checking.properties import examined
from verides.checking.replaying import replay
from verides.kernel.step import start, transition

NETS = int(os.environ.get("VERIDES_NETS", "24"))


def soon():
    return time.monotonic() + 120


def moved(counts, move):
    change = dict(move.change)
    return [count + change.get(counter, 0) for counter, count in enumerate(counts)]


def leads_to(system, path, goal):
    counts = system.initial
    for move in path:
        if not is_met(move.guard, counts):
            return False
        counts = moved(counts, move)
    return is_met(goal, counts)


@pytest.mark.parametrize("seed", slow_except(range(NETS), range(NETS // 2)))
def test_no_method_denies_what_a_run_reaches_and_exact_ones_miss_nothing(seed):
    model = net(seed)
    met, is_whole = brute_force(model)
    system = system_of(model)
    equation, live = Equation(system), system.pruned()
    for number, (name, stated) in enumerate(system.goals.items()):
        goal = live.simplified(stated)
        refutations = [equation.solve(stated, soon(), last) for last in (False, True)]
        refutations += [Refuted(list(equation.facts.known))] * (goal == FALSE)
        refutations = [each for each in refutations if isinstance(each, Refuted)]
        assert not (refutations and name in met)
        if refutations and number == seed % 7:
            assert recheck(equation.certificate(stated, refutations[0])) == ["unsat"] * 3
        sliced = Tables(live.sliced(goal), {name: goal})
        sightings = Walker(sliced, Random(seed)).walk(200, 40, is_guided=seed % 2)
        for searcher in (Searcher(Tables(live, {name: goal})), Searcher(sliced, seed % 3, True)):
            sightings += (found := list(searcher.advance(soon(), 2000)))
            assert found or not (searcher.is_complete and name in met)
            if system.is_exact and is_whole:
                assert bool(found) == (name in met)
        for _, path in sightings:
            assert leads_to(system, path, stated)
            short = shortened(live, path, goal)
            assert leads_to(system, short, stated)
            if system.is_exact and len(short) < 100:
                play = followed(examined(model), short, name, soon(), system.given)
                trace = play.trace(name, play.hits[name])
                assert replay(model, trace).script == trace.script


@pytest.mark.parametrize("seed", range(2 * NETS))
def test_every_step_of_a_timed_net_is_a_move_and_meets_the_goals_that_it_should(seed):
    model = net(seed, is_timed=True)
    system = system_of(model)
    hidden = {row for move in model.origin.moves for row in move.varying}

    def shown(counts):
        return [count for row, count in enumerate(counts) if row not in hidden]

    snapshot = start(model, seed)
    for _ in range(40):
        counts = list(snapshot.state.tokens)
        assert all(is_met(system.goals[name], counts) for name in met_at(model, snapshot))
        if (made := transition(model, snapshot)) is None:
            return
        moves = [
            move
            for move in system.moves
            if move.event == (made.rule.name, made.args[:1])
            and is_met(move.guard, counts)
            and shown(moved(counts, move)) == shown(made.after.state.tokens)
        ]
        assert moves
        snapshot = made.after


@pytest.mark.parametrize("seed", range(1000, 1000 + NETS // 6))
def test_check_gives_the_true_verdicts(seed):
    model = net(seed)
    met, is_whole = brute_force(model)
    if is_whole:
        verdicts = {r.name: r.verdict for r in vd.check(model, budget=60).properties}
        assert verdicts == {
            name: "violated" if (name in met) != (name in model.sometimes) else "proved"
            for name in verdicts
        }
