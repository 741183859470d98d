"""The grammar of generated models: for each feature, the phrases that it adds.

`$name` stands for any phrase of that kind. A phrase that starts with `~` can make the state space
infinite, and one that starts with `!` can break a contract. All `field`, `helper`, `listed`,
`start` and claim phrases of a chosen feature are written; of the other kinds, a few at random.
"""

BASE = {
    "field": ["a: int = $small", "b: int = $small", "flag: bool = False"],
    "small": ["0", "1", "2"],
    "positive": ["1", "2", "3"],
    "int": [
        *("$small", "s.a", "s.b", "$local", "$local", "($int + $int)", "($int - $int)"),
        *("($positive * $int)", "(-$int)", "($int if $bool else $int)"),
    ],
    "bool": [
        *("s.flag", "($int < $int)", "($int == $int)", "($int != $int)", "($int >= $int)"),
        *("(not $bool)", "($bool and $bool)", "($bool or $bool)", "(0 <= $int < 2)"),
    ],
    "stored": ["$int % 3", "max(-1, min(1, $int))", "~$int % 17 - 8", "~max(-50, min(50, $int))"],
    "number": ["$int"],
    "wait": ["$positive", "1 + $int % 2", "~0.1", "~0.25 * $positive", "!$int"],
    "option": [""],
    "statement": [
        "s = evolve(s, a=$stored)",
        "s = evolve(s, b=$stored, flag=$bool)",
        "if $bool:\n    $block",
        "if $bool:\n    $block\nelif $bool:\n    $block\nelse:\n    $block",
        "if $bool:\n    $statement\n    return s, effects",
        "$schedule",
    ],
    "invariants": ["-50 <= s.a <= 50", "!$bool or $bool or $bool"],
    "sometimes": ["$bool and $bool"],
}

KERNEL = {
    "arguments": {"parameter": ["k: int"]},
    "draws": {
        "drawn": [
            "vd.Bernoulli(p=0.3)",
            "vd.DiscreteUniform(low=-1, high=1)",
            "vd.Discrete(chances={0: 0.25, 2: 0.75})",
            "lambda s, *_: vd.Bernoulli(p=0.5 if s.flag else 0.0)",
            "lambda s, *_: vd.DiscreteUniform(low=0, high=s.a % 3)",
            "~vd.Poisson(mean=2.5)",
            "~vd.Geometric(p=0.4)",
            "~vd.Empirical(values=[1, 1, 4, 7])",
            "~vd.Sequence(values=[3, 1, 2], repeat=True)",
        ],
        "wait": ["vd.Discrete(chances={1: 0.5, 2: 0.5})", "vd.DiscreteUniform(low=1, high=2)"],
    },
    "draws on demand": {
        "law": [
            "vd.Bernoulli(p=0.3)",
            "vd.DiscreteUniform(low=-1, high=1)",
            "vd.Discrete(chances={0: 0.25, 2: 0.75})",
            "vd.Bernoulli(p=0.5 if s.flag else 0.0)",
            "vd.DiscreteUniform(low=0, high=s.a % 3)",
            "(vd.Bernoulli(p=0.5) if $bool else vd.Constant(value=2))",
            "~vd.Poisson(mean=2.5)",
            "~vd.Geometric(p=0.4)",
        ],
        "lane": ["", "", ', "shared"', ', ("lane", $int % 2)'],
        "statement": [
            "s = evolve(s, a=(s.a + chance($law$lane)) % 3)",
            "if $bool and chance($law$lane):\n    $block",
            "if chance($law):\n    s = evolve(s, b=chance($law$lane) % 3)",
            "for i in range($int % 3):\n    if chance($law$lane):\n        break\n"
            "    s = evolve(s, b=i)",
            "left = 2\nwhile left and chance($law):\n    left -= 1\ns = evolve(s, b=left)",
            "s = evolve(s, flag=all(chance($law) for _ in range(2)))",
            "~if chance(vd.Exponential(mean=1 + $int % 2)$lane) < 1:\n    $block",
            "!s = evolve(s, a=2 // chance($law))",
        ],
    },
    "continuous": {
        "wait": [
            "~vd.Exponential(mean=1.5)",
            "~vd.Exponential(rate=1 + $int % 3)",
            "~vd.Uniform(low=0.5, high=2.0 + $int % 2)",
            "~vd.Triangular(low=0.0, mode=1.0, high=3.0)",
            "~vd.Normal(mean=1.0, sd=1.0).truncated(low=0)",
            "~vd.Normal(mean=1.0, sd=1.0).clipped(low=0.25, high=2)",
            "~vd.Lognormal(mean=1.0, sd=0.5)",
            "~vd.Gamma(shape=0.5 + $int % 3, scale=1.0)",
            "~vd.Erlang(k=3, mean=2.0)",
            "~vd.Weibull(shape=1.5, scale=1.0)",
            "~vd.Hyperexponential(chances=[0.25, 0.75], means=[3.0, 0.5])",
        ]
    },
    "cancel": {"statement": ["effects.append(vd.cancel($address))"]},
    "pause": {
        "statement": ["effects.append(vd.pause($address))", "effects.append(vd.resume($address))"]
    },
    "priorities": {"option": [", priority=$small", ", priority=$int % 3 - 1"]},
    "streams": {"option": [', stream="shared"', ', stream=("lane", $int % 2)']},
    "conditional": {"when": ["", ", first=True", ", priority=0"]},
    "weights": {"when": [", priority=1, weight=$positive", ", priority=1, weight=$of $int % 3"]},
    "families": {"when": [", over=2", ", over=3, first=True"], "timer": [", over=2"]},
    "timers": {
        "timer": [
            *("", ', memory="age"', ', memory="resample"', ", degree=$of $int % 3"),
            ', degree=$of $int % 3, memory="age"',
        ]
    },
    "measures": {
        "statement": [
            'effects.append(vd.observe("seen", $number))',
            'effects.append(vd.observe("keyed", $number, key=$int % 3))',
            'effects.append(vd.count("total"))',
            'effects.append(vd.count("amount", $number, key=$bool))',
        ],
        "averages": ["lambda s: $number", "vd.each(2, lambda s, k: k + $number)"],
        "derived": ['lambda m: m["total"].total / m.elapsed'],
    },
    "stop": {"statement": ['if $bool and $bool and $bool:\n    effects.append(vd.stop("done"))']},
    "parts": {},
    "pending": {
        "field": ["busy: vd.Count = 0"],
        "helper": [
            "def finish(s, now, server: int):\n    return evolve(s, busy=s.busy - 1), []",
        ],
        "listed": ["finish"],
        "int": ["s.busy"],
        "statement": [
            "if s.busy < 2:\n    effects.append(vd.schedule(finish, s.busy, after=$wait))\n"
            "    s = evolve(s, busy=s.busy + 1)",
            "!effects.append(vd.cancel(finish, $small))",
        ],
        "invariants": ["pending(finish) == s.busy", "!pending($address) <= $small"],
        "settled": ["pending(finish, 1) <= s.busy", "!pending($address, paused=True) == 0"],
    },
    "claims": {
        "settled": ["-50 <= s.b <= 50", "!$bool or $bool"],
        "at_end": ["s.a <= 50", "!$bool"],
        "recoverable": ["$bool"],
    },
    "capacities": {
        "field": [
            "held: Annotated[vd.Count, vd.Capacity(2)] = 0",
            "used: Annotated[int, vd.Capacity(lambda s: 1 + s.held)] = 0",
        ],
        "int": ["s.held", "s.used"],
        "statement": [
            "if s.held < 2:\n    s = evolve(s, held=s.held + 1)",
            "if s.held > 0:\n    s = evolve(s, held=s.held - 1, used=0)",
            "if s.used <= s.held:\n    s = evolve(s, used=s.used + 1)",
            *("!s = evolve(s, held=s.held + 1)", "!s = evolve(s, held=s.held - 1)"),
        ],
    },
    "icontract": {
        "decorator": [
            "@icontract.require(lambda s, now: s.a >= -50 and now >= 0)",
            "@icontract.ensure(lambda s, result: result[0].b - s.b <= 100)",
            '@icontract.snapshot(lambda s: s.a, name="a")\n'
            "@icontract.ensure(lambda OLD, result: result[0].a - OLD.a <= 100)",
            "!@icontract.require(lambda s: $bool or $bool)",
            "!@icontract.ensure(lambda s, result: result[0].a >= s.a or $bool)",
        ]
    },
}

PYTHON = {
    "records": {
        "field": ["machine: Machine = Machine()"],
        "int": ["s.machine.load", "s.machine.job.size", "s.machine.spare()", "s.machine.job.twice"],
        "bool": ["(s.machine.job == Job($small))"],
        "statement": [
            "s = evolve(s, machine=evolve(s.machine, load=$int % 2))",
            "s = evolve(s, machine=Machine(job=$job, load=s.machine.load))",
            "!s = evolve(s, machine=evolve(s.machine, load=s.machine.load - 1))",
        ],
    },
    "enums": {
        "field": ["mode: Mode = Mode.IDLE"],
        "mode": ["Mode.IDLE", "Mode.BUSY", "Mode.DOWN", "(s.mode if $bool else $mode)"],
        "int": ["s.mode.value"],
        "bool": ["(s.mode is $mode)", "(s.mode != $mode)", "(s.mode in (Mode.BUSY, Mode.DOWN))"],
        "statement": [
            "s = evolve(s, mode=$mode)",
            "match s.mode:\n    case Mode.IDLE:\n        $block\n"
            "    case Mode.BUSY | Mode.DOWN if $bool:\n        $block\n    case _:\n        $block",
        ],
    },
    "optionals": {
        "field": ["maybe: int | None = None", "current: Job | None = None"],
        "int": ["($int if s.maybe is None else s.maybe)", "(s.maybe or $int)"],
        "bool": ["(s.maybe is None)", "(s.current is not None and s.current.size > 0)"],
        "statement": [
            "s = evolve(s, maybe=$stored if $bool else None)",
            "s = evolve(s, current=None if $bool else $job)",
            "if s.current:\n    s = evolve(s, a=s.current.size, current=None)",
            "!if $bool:\n    s = evolve(s, a=s.current.size)",
        ],
    },
    "tuples": {
        "field": ["row: tuple[int, ...] = (0, 1, 2)"],
        "int": ["s.row[$int % 3]", "s.row[-1]", "sum(s.row)", "max(s.row)", "!s.row[$int]"],
        "bool": ["($int in s.row)", "(($int, $int) < ($int, $int))"],
        "statement": [
            "at = $int % 3\ns = evolve(s, row=(*s.row[:at], $stored, *s.row[at + 1 :]))",
            "first, second, third = s.row\ns = evolve(s, row=(second, third, first))",
            "s = evolve(s, row=tuple($stored if i == s.a else v for i, v in enumerate(s.row)))",
        ],
    },
    "arrays": {
        "field": ["cells: vd.Array[int] = vd.Array([0, 0])"],
        "int": ["s.cells[$int % 4 - 2]", "min(s.cells)", "s.cells.count($small)"],
        "bool": ["any(cell > $int for cell in s.cells)"],
        "statement": [
            "s = evolve(s, cells=s.cells.set($int % 2, $stored))",
            "!s = evolve(s, cells=s.cells.set($int, 1))",
        ],
    },
    "queues": {
        "field": ["line: vd.Queue[Job] = vd.Queue(capacity=$room)"],
        "room": ["2", "~5", "~100"],
        "int": ["len(s.line)", "sum(job.size for job in s.line)"],
        "bool": ["s.line.full", "(not s.line)", "all(job.size > 0 for job in s.line)"],
        "statement": [
            "if not s.line.full:\n    s = evolve(s, line=s.line.push($job))",
            "if not s.line.full:\n    s = evolve(s, line=s.line.push_front($job))",
            "if s.line:\n    job, rest = s.line.pop()\n    s = evolve(s, line=rest, b=job.size)",
            "found = s.line.find(lambda job: job.size == $small)\nif found is not None:\n"
            "    s = evolve(s, line=s.line.pop_at(found)[1])",
            *("!s = evolve(s, line=s.line.push($job))", "!s = evolve(s, line=s.line.pop()[1])"),
        ],
    },
    "stacks": {
        "field": ["pile: vd.Stack[int] = vd.Stack()"],
        "int": ["(s.pile.peek() if s.pile else 0)"],
        "bool": ["($int in s.pile)"],
        "statement": [
            "if len(s.pile) < 2:\n    s = evolve(s, pile=s.pile.push($stored))",
            "~s = evolve(s, pile=s.pile.push($stored))",
            "if s.pile:\n    top, pile = s.pile.pop()\n    s = evolve(s, pile=pile, a=top)",
            "s = evolve(s, pile=s.pile.discard($small))",
            "!s = evolve(s, pile=s.pile.remove($small))",
        ],
    },
    "priority queues": {
        "field": ["ranked: vd.PriorityQueue[Job] = vd.PriorityQueue()"],
        "int": ["(s.ranked.peek().size if s.ranked else 0)"],
        "statement": [
            "if len(s.ranked) < 2:\n    s = evolve(s, ranked=s.ranked.push($job, $int % 2))",
            "~s = evolve(s, ranked=s.ranked.push($job, $int % 5))",
            "if s.ranked:\n    s = evolve(s, ranked=s.ranked.pop()[1])",
        ],
    },
    "loops": {
        "statement": [
            "for i in range(2):\n    s = evolve(s, a=(i + $int) % 3)",
            "for i in range($int % 4):\n    if $bool:\n        continue\n"
            "    s = evolve(s, b=i % 3)\n    if $bool:\n        break",
            'for i in range($int % 3):\n    effects.append(vd.count("laps", i))',
            "left = $int % 5\nwhile left > 0 and $bool:\n    left -= 2\n"
            "    s = evolve(s, flag=not s.flag)",
        ]
    },
    "comprehensions": {
        "int": [
            "sum(v * $int for v in range(3) if v != $int)",
            "len([v for v in (s.a, s.b, 1) if v > $int])",
            "max(abs(v - $int) for v in (s.a, s.b))",
            "min((v for v in range(3) if v > $int), default=-1)",
            "min(range(3), key=lambda v: abs(v - $int))",
            "next((v for v in range(3) if v >= $int), 0)",
        ],
        "bool": ["any(v == $int for v in (s.a, s.b))", "all([v <= $int for v in range(2)])"],
    },
    "floats": {
        "field": ["~x: float = 0.5"],
        "float": [
            *("s.x", "0.1", "($int / 3)", "($float + $float)", "($float * $float)"),
            *("($float - $int)", "math.sqrt(abs($float))", "math.exp(-abs($float))"),
            *("math.log(1 + abs($float))", "math.sin($float)", "($float % -1.5)"),
            *("($float // 0.75)", "min($float, $float)", "($float ** 2)", "!(1 / $float)"),
        ],
        "number": ["~$float"],
        "int": ["~math.floor($float)", "~math.ceil($float)", "~round($float)", "~int($float)"],
        "bool": ["~($float < $float)"],
        "statement": ["~s = evolve(s, x=($float + now) % 7.0 - 3.0)"],
    },
    "helpers": {
        "helper": [
            "def clamp(value, low=-2, *, high=2):\n    if value < low:\n        return low\n"
            "    return high if value > high else value",
            "def swapped(s):\n    return evolve(s, a=s.b, b=s.a), [vd.count('swaps')]",
        ],
        "int": ["clamp($int)", "clamp($int, 0, high=$positive)"],
        "statement": ["s, more = swapped(s)\neffects += more"],
    },
    "closures": {
        "helper": ["def times(factor):\n    return lambda v: v * factor\n\n\ntriple = times(3)"],
        "int": ["triple($int)", "times($int % 3)($int)", "(lambda v: v + $int)($int)"],
        "statement": ["def shifted(v):\n    return v + s.b\ns = evolve(s, a=shifted($int) % 3)"],
    },
    "assert": {"statement": ["assert s.a <= 50", '!assert $bool or $bool, "as claimed"']},
    "division": {
        "divisor": ["2", "-2", "3", "-3", "(-1 - abs($int))", "(1 + abs($int))", "!$int"],
        "int": ["($int // $divisor)", "($int % $divisor)", "divmod($int, $divisor)[$int % 2]"],
    },
    "big integers": {
        "field": ["~big: int = 1"],
        "int": ["~(s.big % 5)", "($int * 2**62 // 2**61)"],
        "statement": ["~s = evolve(s, big=s.big * -1_000_003 + $int)"],
    },
}

JOBS = {"job": ["Job($int % 2)", "~Job($int % 4, now)"]}

PREAMBLE = """\
import enum
import math
from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd


class Mode(enum.Enum):
    IDLE = 0
    BUSY = 1
    DOWN = 2


@frozen
class Job:
    size: vd.Count
    born: float = 0.0

    @property
    def twice(self):
        return 2 * self.size


@frozen
class Machine:
    job: Job = Job(1)
    load: vd.Count = 0

    def spare(self):
        return 1 - self.load"""

COMPOSED = """\
def poke(s, now):
    swapped = evolve(s, left=evolve(s.left, a=s.right.b))
    event = vd.part("right", beat)
    return swapped, [vd.cancel(event), vd.schedule(event, after=1)]


model = evolve(
    vd.compose(left=model, right=model), events=[poke], start=[vd.schedule(poke, after=2)]
)"""
