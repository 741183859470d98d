"""Small random nets with every feature, and their truth as the reference kernel finds it."""

import math
from random import Random

import verides as vd
from verides.checking.properties import examined
from verides.kernel.claims import holds
from verides.kernel.step import start, transition, upcoming
from verides.nets import Activity, Branch, Net, Place, Transition, formulas


def condition(random, places, transitions, depth):
    if depth and random.random() < 0.7:
        count = random.randint(2, 3)
        parts = tuple(condition(random, places, transitions, depth - 1) for _ in range(count))
        tree = random.choice((formulas.All, formulas.All, formulas.AnyOf))(parts)
    elif transitions and random.random() < 0.25:
        tree = formulas.Fireable(tuple(random.choices(transitions, k=random.randint(1, 2))))
    else:
        sides = [formulas.Tokens(tuple(random.choices(places, k=random.choice((1, 1, 2, 3)))))]
        is_constant = random.random() < 0.7
        sides.append(
            formulas.Tokens((), random.randint(1, 4))
            if is_constant
            else formulas.Tokens((random.choice(places),))
        )
        random.shuffle(sides)
        tree = formulas.AtMost(*sides)
    return formulas.Not(tree) if random.random() < 0.3 else tree


def python_claim(random, places):
    a, b, c = random.choices(places, k=3)
    n = random.randint(0, 3)
    return random.choice(
        (
            lambda m: m[a] + 2 * m[b] != n + m[c],
            lambda m: max(m[a], m[b]) - min(m[b], m[c]) <= n,
            lambda m: abs(m[a] - m[b]) < n + 0.5,
            lambda m: (m[a] > 0) + (m[b] > n) + (m[c] == 1) < 2,
            lambda m: (m[a] >= 1) == (m[b] >= 1) or not m[c],
            lambda m: m[a] * m[b] <= n,
            lambda m: (m[a] + m[b]) % 2 == 0 or m[c] > n,
            lambda m: (m[a] if m[b] > 0 else -m[c]) * 3 < 2 * n + 1,
            lambda m: m[b] == 0 or m[a] // m[b] < 2,
        )
    )


def _arcs(random, places, most):
    chosen = random.sample(places, min(len(places), random.choice(most)))
    return {place: random.choice((1, 1, 1, 1, 2)) for place in chosen}


def _node(random, name, places, capped, is_plain, is_timed):
    def rarely():
        return not is_plain and random.random() < 0.12

    inputs, outputs = _arcs(random, places, (1, 1, 2)), _arcs(random, places, (0, 1, 1, 1, 2))
    other, more = random.choice(places), {}
    if random.random() < 0.2:
        inputs[other] = outputs[other] = random.randint(1, 2)
    if rarely():
        more["inhibitors"] = _arcs(random, places, (1,))
    elif rarely() and random.random() < 0.3:
        more["inhibitors"] = {random.choice(places): lambda m: m[other] + 1}
    if rarely():
        more["guard"] = python_claim(random, places)
    if rarely() or rarely():
        more["priority"] = random.randint(-1, 2)
    if rarely() and random.random() < 0.4:
        random.choice((inputs, outputs))[random.choice(places)] = lambda m: min(m[other], 2)
    if is_timed and random.random() < 0.3:
        free = [place for place in places if place not in capped]
        outputs = {place: n for place, n in outputs.items() if place in free}
        branches = [Branch(0.5, _arcs(random, free, (0, 1))) for _ in range(random.choice((0, 2)))]
        duration = random.choice((0, 1, 2, lambda m: math.inf, vd.Exponential(mean=1)))
        settings = {"servers": random.randint(1, 2), "eager": random.random() < 0.3}
        return Activity(
            name, inputs, outputs, duration=duration, branches=branches, **settings, **more
        )
    if is_timed and random.random() < 0.7:
        more |= random.choice(
            (
                *({"rate": 1}, {"rate": 5, "servers": 2}, {"rate": 0}, {"delay": 1}),
                {"rate": lambda m: 0.5 * m[other]},
                {"delay": vd.Uniform(low=0, high=2), "memory": "age"},
            )
        )
    elif is_timed and rarely():
        more["late"] = True
    elif rarely():
        more["weight"] = random.choice((0, 3, lambda m: m[other]))
    if rarely() and random.random() < 0.3:
        more["on_fire"] = lambda m, now, chance: (not m.extra, [])
    if rarely() and random.random() < 0.3:
        more["guard"] = lambda m: m[other] > 1 or bool(m.extra)
    return Transition(name, inputs, outputs, **more)


def net(seed, is_timed=False):
    random = Random(seed)
    is_plain = random.random() < 0.4
    names = [f"p{k}" for k in range(random.randint(3, 8))]
    capped = {name for name in names if not is_plain and random.random() < 0.2}
    places = [
        Place(name, random.choice((0, 0, 1, 1, 2, 3)), 3 if name in capped else None)
        for name in names
    ]
    moves = [f"t{k}" for k in range(random.randint(2, 9))]
    nodes = [_node(random, name, names, capped, is_plain, is_timed) for name in moves]

    def claim():
        if random.random() < 0.3:
            return python_claim(random, names)
        tree = condition(random, names, moves, random.randint(0, 2))
        return formulas.Formula("", "always", tree).claim()

    always, sometimes = ({f"{kind}{k}": claim() for k in range(3)} for kind in "as")
    return Net(places, nodes, always=always, sometimes=sometimes, extra=False)


class _Taking:
    def __init__(self, option):
        self.option = option

    def choose(self, options):
        return self.option


def met_at(model, snapshot):
    """The properties whose goal this state meets."""
    met = {claim.name for claim in model.plan.claims["sometimes"] if holds(claim, snapshot)}
    return met if upcoming(model, snapshot) else {*met, "no deadlock"}


def brute_force(model, most=300):
    """Of an untimed net: the goals that are met somewhere, and whether every state was seen."""
    waiting, met = [start(model)], set()
    seen = {waiting[0].state}
    for snapshot in waiting:
        met |= met_at(model, snapshot)
        for option in upcoming(model, snapshot) or ():
            after = transition(model, snapshot, _Taking(option)).after
            if after.state not in seen:
                seen.add(after.state)
                waiting.append(after)
        if len(seen) > most:
            return met, False
    return met, True


def system_of(model):
    return model.origin.linear(examined(model))
