"""Phrases for the mistakes that a checker is most likely to make, in the form of `tests.grammar`.

Each trap's `trap` statement is written into every model that has the trap. A `probe` is a quantity
about which claims are made.
"""

TRAPS = {
    "negative division": {
        "field": ["q: int = -$positive"],
        "by": ["2", "-2", "3", "-3", "(-1 - s.a % 2)", "(2 + s.b % 2)"],
        "int": ["(s.q // $by)", "(s.q % $by)"],
        "trap": [
            "s = evolve(s, q=(s.q - $positive) // $by % 7 - 4)",
            "s = evolve(s, q=(s.q - $positive) % $by)",
            "s = evolve(s, q=max(-5, min(5, (s.q - 3) // $by)))",
            "s = evolve(s, q=divmod(-abs(s.q) - 1, $by)[$int % 2] % -5)",
            "s = evolve(s, q=int((s.q - 3) / 2))",
        ],
        "probe": ["s.q", "s.q // $by", "s.q % $by", "(s.q - 1) // $by"],
    },
    "past 64 bits": {
        "field": ["wide: int = $edge"],
        "edge": ["2**63 - 2", "-(2**63) + 1", "2**62", "2**64 - 1", "2**53 - 1", "2**31 - 1"],
        "bool": ["(s.wide + s.wide > 0)", "(s.wide + 2 > s.wide)", "(float(s.wide) == s.wide)"],
        "trap": [
            "s = evolve(s, wide=s.wide + 1 if s.wide % 4 != 1 else s.wide - 3)",
            "s = evolve(s, wide=s.wide - 1 if s.wide % 4 != 2 else s.wide + 3)",
            "s = evolve(s, wide=s.wide * 2 if abs(s.wide) < 2**65 else 2**62)",
            "s = evolve(s, wide=-s.wide - 1 if s.flag else s.wide, flag=s.wide * 4 > 0)",
            "s = evolve(s, a=s.wide * s.wide % 3, b=(s.wide + $positive) // 2**63)",
        ],
        "probe": ["s.wide", "s.wide + s.a", "s.wide * 4", "s.wide // 2**63", "s.wide % 2**64"],
    },
    "floats are not reals": {
        "field": ["y: float = $start"],
        "start": ["0.0", "0.1", "-0.0", "0.3"],
        "bool": [
            *("(s.y == 0.3)", "(s.y + 0.1 - 0.1 == s.y)", "(s.y + 1e16 > 1e16)"),
            *("(s.y * 1e308 * 10 - 1e308 * 10 * s.y == 0)", "(math.copysign(1, s.y) < 0)"),
        ],
        "trap": [
            "s = evolve(s, y=s.y + 0.1 if s.y < 0.3 else 0.0)",
            "s = evolve(s, y=s.y + 0.1 if s.y <= 0.3 else 0.1, flag=s.y == 0.3)",
            "s = evolve(s, y=s.y - 0.1 if s.y > 0 else 0.4)",
            "s = evolve(s, y=(s.a % 3 * 0.1 + 1e15) - 1e15)",
            "s = evolve(s, y=-s.y)",
            "s = evolve(s, y=s.y * 1e200 if 0 < s.y < math.inf else 0.1)",
            "s = evolve(s, y=s.y * 1e-200 if s.y > 0 else 0.1)",
            "s = evolve(s, y=s.y + 1 if 2.0**53 - 2 <= s.y < 2.0**53 + 2 else 2.0**53 - 2)",
        ],
        "probe": [
            "s.y",
            "s.y + 0.1 - 0.1 - s.y",
            "s.y * 3",
            "s.y + 1.0 - s.y",
            "s.y - s.y",
            "int((s.y,) != (0.1 * s.a,))",
        ],
    },
    "a captured list changes": {
        "helper": ["TABLE = [0, 1, 4]", "def looked_up(at, table=TABLE):\n    return table[at]"],
        "int": ["TABLE[0]", "looked_up($int % 2)"],
        "trap": ["s = evolve(s, a=TABLE[$int % 2])", "s = evolve(s, a=looked_up(0), b=TABLE[2])"],
        "probe": ["s.a + TABLE[0]"],
    },
    "the source file changes": {"trap": ["s = evolve(s, a=(s.a + 1) % 3)"]},
    "timing forbids": {
        "field": ["out: int = 0"],
        "helper": ["def land(s, now):\n    return evolve(s, out=s.out - 1), []"],
        "listed": ["land"],
        "lead": ["1", "2", "3", "0.999999999", "1.000000001", "vd.DiscreteUniform(low=1, high=2)"],
        "int": ["s.out"],
        "trap": [
            "s = evolve(s, out=s.out + 1)\neffects.append(vd.schedule(land, after=$lead))",
            "s = evolve(s, out=s.out + 1)\n"
            "effects.append(vd.schedule(land, after=$lead, priority=$small - 1))",
        ],
        "probe": ["s.out", "pending(land)", "s.out - pending(land)"],
    },
    "ties and priorities": {
        "field": ["turn: int = 0"],
        "helper": [
            "def double(s, now):\n    return evolve(s, turn=2 * s.turn % 5), []",
            "def add(s, now, n: int):\n    return evolve(s, turn=(s.turn + n) % 5), []",
            "def relay(s, now):\n    return s, [vd.schedule(double, after=0.2)]",
        ],
        "listed": ["double", "add", "relay"],
        "tie": ["0", "0.3", "1"],
        "rank": ["", ", priority=0", ", priority=1"],
        "trap": [
            "s, gap = evolve(s, turn=1), $tie\n"
            "effects.append(vd.schedule(double, after=gap$rank))\n"
            "effects.append(vd.schedule(add, 1, after=gap$rank))",
            "s = evolve(s, turn=1)\neffects.append(vd.schedule(relay, after=0.1))\n"
            "effects.append(vd.schedule(add, 1, after=0.3$rank))",
            "s, gap = evolve(s, turn=0), $tie\n"
            "effects.append(vd.schedule(add, 2, after=gap$rank))\n"
            "effects.append(vd.schedule(add, 1, after=gap$rank))",
        ],
        "probe": ["s.turn", "s.turn + pending(double)", "pending(add) - pending(double)"],
    },
    "a delay may be zero": {
        "helper": [
            "def spin(s, now):\n    gap = $gap\n"
            "    return evolve(s, b=(s.b + 1) % 3), [vd.schedule(spin, after=gap)]"
        ],
        "listed": ["spin"],
        "gap": [
            *("vd.Bernoulli(p=0.5)", "vd.Bernoulli(p=0.0 if s.flag else 0.5)"),
            *("s.b", "abs(s.a)", "vd.DiscreteUniform(low=0, high=s.a % 2)"),
        ],
        "trap": [
            "s = evolve(s, a=(s.a + 1) % 3, flag=$bool)\n"
            "effects += [vd.cancel(spin), vd.schedule(spin)]"
        ],
    },
    "values within an optional": {
        "helper": [
            "@frozen\nclass Order:\n    mode: Mode = Mode.IDLE\n    rush: int | None = None",
            "def fill(s, now, order):\n    return evolve(s, order=order), []",
        ],
        "listed": ["fill"],
        "field": ["order: 'Order | None' = None"],
        "order": [
            *("None", "Order()", "Order(Mode.DOWN, s.a % 2)", "(None if $bool else $order)"),
            "Order(Mode.BUSY if $bool else Mode.DOWN, 1 if $bool else None)",
        ],
        "bool": ["(s.order is None)", "(s.order is not None and s.order.rush is None)"],
        "trap": [
            "s = evolve(s, order=$order if s.order is None else $order)",
            "s = evolve(s, order=$order)\neffects.append(vd.schedule(fill, $order, after=1))",
        ],
        "probe": [
            "s.order.mode.value if s.order else -1",
            "s.order.rush if s.order and s.order.rush is not None else -1",
            "int(s.order == Order())",
        ],
    },
    "dicts": {
        "helper": [
            "def without(d, key):\n    return {k: v for k, v in d.items() if k != key}",
        ],
        "first": ["{0: 0, 1: 1}", "{1: 0, 0: 0}", "{False: 1, 'x': 0}", "{}"],
        "field": ["d: dict[object, vd.Count] = $first"],
        "key": ["s.a % 2", "s.flag", "(s.b % 2 * 1.0)", "('x' if s.flag else 0)", "1"],
        "int": ["len(s.d)", "s.d.get($key, -1)", "!s.d[$key]"],
        "bool": ["($key in s.d)", "(s.d == {0: 0, 1: 1})"],
        "trap": [
            "s = evolve(s, a=(s.a + 1) % 3, d={**s.d, $key: s.a % 2})",
            "key = $key\ns = evolve(s, flag=not s.flag, d=without(s.d, key) | {key: s.b % 2})",
            "d = dict(s.d)\nsame = d\nd[$key] = len(d) % 2\nsame.pop($key, None)\n"
            "s = evolve(s, a=(s.a + len(s.d)) % 3, d=d)",
            "s = evolve(s, d={k: (v + 1) % 2 for k, v in reversed(tuple(s.d.items()))})",
        ],
        "probe": [
            *("len(s.d)", "sum(s.d.values())", "next(iter(s.d.values()), -1)"),
            *("s.d.get($key, -1)", "int(next(iter(s.d), 0) == 1)"),
        ],
    },
}
