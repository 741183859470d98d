"""Slices and stubborn sets, on systems full of conflicts, against a search written here."""

import math
import os
from itertools import product
from random import Random

from verides.checking.evidence import Chosen
from verides.checking.linear.conditions import at_least, at_most, every, is_met, some
from verides.checking.linear.engines import Searcher, Tables
from verides.checking.linear.system import Move, System

SIZE = 5


def comparison(random):
    weights = {
        c: random.choice((1, 1, -1)) for c in random.sample(range(SIZE), random.randint(1, 2))
    }
    return random.choice((at_least, at_most))(weights, random.randint(0, 2))


def system(random):
    """Each move passes a token on, so there are few states."""
    moves = []
    for number in range(random.randint(4, 8)):
        source, target = random.sample(range(SIZE), 2)
        tests = [comparison(random) for _ in range(random.randint(0, 2))]
        guard = every([at_least({source: 1}, 1), *([some(tests)] if tests else [])])
        change = tuple(sorted([(source, -1), (target, 1)]))
        moves.append(Move(f"t{number}", Chosen("t"), guard, change))
    return System(tuple("abcde"), tuple(random.randint(0, 1) for _ in range(SIZE)), tuple(moves))


def reachable(system):
    states = {system.initial}
    while (
        more := {
            tuple(n + dict(move.change).get(c, 0) for c, n in enumerate(state))
            for state, move in product(states, system.moves)
            if is_met(move.guard, state)
        }
        - states
    ):
        states |= more
    return states


def test_a_reduced_search_reaches_a_goal_if_and_only_if_it_can_be_reached():
    for seed in range(5 * int(os.environ.get("VERIDES_NETS", "30"))):
        random = Random(seed)
        whole = system(random)
        states = reachable(whole)
        for state in random.choices(sorted(states), k=4):
            exactly = [f({c: 1}, n) for c, n in enumerate(state) for f in (at_least, at_most)]
            goal = every([*random.sample(exactly, 6), some([comparison(random) for _ in "ab"])])
            tables = Tables(whole.sliced(goal), {"goal": goal})
            found = list(Searcher(tables, seed % 3, is_reduced=True).advance(math.inf))
            assert bool(found) == any(is_met(goal, each) for each in states), seed


def test_a_move_that_raises_a_count_does_not_go_before_one_that_it_inhibits():
    slip = Move("slip", Chosen("slip"), every([at_most({0: 1}, 0), at_most({1: 1}, 0)]), ((1, 1),))
    shut = Move("shut", Chosen("shut"), at_most({2: 1}, 0), ((0, 1), (2, 1)))
    goal = every([at_least({2: 1}, 1), at_least({1: 1}, 1)])
    tables = Tables(System(tuple("abc"), (0, 0, 0), (slip, shut)), {"goal": goal})
    ((_, path),) = Searcher(tables, is_reduced=True).advance(math.inf)
    assert path == [slip, shut]
