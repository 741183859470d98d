"""Random small models, written as source files and imported, since the compiler reads source.

    @given(models())                      # any features; about half may break a contract
    @given(models(faulty=False))          # none breaks a contract
    @given(models(finite=True))           # `tests.brute_force.truth` can decide these
    @given(models(without={"floats"}))    # or `using={...}`, to be sure of some FEATURES
    generate(seed=7, finite=True)         # the same without Hypothesis

Each gives a `Generated`, whose repr is its source. Runs to a time of 20 or so are short.
"""

import importlib.util
import random
import re
import sys
import tempfile
from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from textwrap import indent

from attrs import frozen
from hypothesis import strategies as st

import verides as vd
from tests import grammar

_PHRASES = grammar.KERNEL | grammar.PYTHON
FEATURES = tuple(_PHRASES)
CLAIMS = ("invariants", "settled", "at_end", "sometimes", "recoverable")
_folder = tempfile.TemporaryDirectory(prefix="generated-models-")


@frozen(repr=False)
class Generated:
    model: vd.Model
    source: str
    path: Path
    features: tuple[str, ...]
    faulty: bool
    """Whether it may break a contract. If not, it never does."""

    def __repr__(self):
        return f"# {', '.join(self.features)}\n{self.source}"


def models(**options):
    """A strategy for what `generate` gives, with the same options but `seed`."""
    return st.randoms(use_true_random=False).map(lambda chance: _generate(chance, **options))


def generate(seed, **options):
    return _generate(random.Random(seed), **options)


def _generate(chance, *, finite=False, faulty=None, using=(), without=()):
    assert {*using, *without} <= {*FEATURES}, f"the features are {FEATURES}"
    # A few features at a time meet each other more often than all of them at once would.
    odds = 6 if finite else 3
    features = tuple(
        name
        for name in FEATURES
        if name in using or (name not in without and chance.randint(1, odds) == odds)
    )
    faulty = bool(chance.randint(0, 1)) if faulty is None else faulty
    source = Writer(chance, features, finite, faulty).module()
    module = load(source)
    return Generated(module.model, source, Path(module.__file__), features, faulty)


def load(source):
    """The module with this source, imported from a real file."""
    name = f"generated_{sha256(source.encode()).hexdigest()[:16]}"
    if name not in sys.modules:
        path = Path(_folder.name, f"{name}.py")
        path.write_text(source, encoding="utf-8")
        spec = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


class Writer:
    """Writes one model.

    Time passes and the calendar stays small because an event schedules freely only those after it
    in `targets`. Any other it replaces, after a positive delay. Immediate events burn fuel, which
    only `beat` restores.
    """

    tables = _PHRASES
    deepest, longest = 4, 4
    """How deep phrases nest, and how many statements an event's block may have."""

    def __init__(self, chance, features, finite, faulty):
        self.chance, self.features, self.finite = chance, features, finite
        self.faulty = faulty
        self.phrases = defaultdict(list)
        for table in (grammar.BASE, grammar.JOBS, *(self.tables[name] for name in features)):
            for kind, phrases in table.items():
                self.phrases[kind] += [text.lstrip("~!") for text in phrases if self.allows(text)]
        names = [f"event_{number}" for number in range(self.count_events())]
        self.targets = {name: self.maybe("parameter") for name in names}
        self.locals, self.later, self.member = [], [], ""

    def count_events(self):
        return self.chance.randint(1, 2 if self.finite else 4)

    def allows(self, phrase):
        if phrase.startswith("!"):  # With every fault at once, no run would get far.
            return self.faulty and self.chance.randint(0, 2) == 2
        return not (self.finite and phrase.startswith("~"))

    def pick(self, options):
        return options[self.chance.randint(0, len(options) - 1)]

    def maybe(self, kind):
        return self.pick(["", *self.phrases[kind]])

    def expand(self, text, depth=0):
        def phrase(found):
            line = text[: found.start()].rpartition("\n")[2]
            margin = " " * (len(line) - len(line.lstrip()))
            return self.phrase(found[1], depth).replace("\n", "\n" + margin)

        return re.sub(r"\$(\w+)", phrase, text)

    def phrase(self, kind, depth):
        match kind:
            case "local":
                return self.pick(["s.a", *self.locals])
            case "of":
                return f"lambda s{self.member}:"
            case "block":
                lines = self.chance.randint(1, self.longest // 2 if depth else self.longest)
                return "\n".join(self.phrase("statement", depth) for _ in range(lines))
            case "address":
                name = self.pick(list(self.targets))
                return name + (self.pick(["", ", 0", ", 1"]) if self.targets[name] else "")
            case "schedule":
                return self.expand(self.schedule(), depth)
        options = self.phrases[kind]
        if depth >= self.deepest - self.finite:
            options = [text for text in options if not re.search(r"\$(?!small|local)", text)] or [
                text for text in options if not re.search(r"\$(block|statement)", text)
            ]
        elif kind == "statement" and depth:
            depth += 1
        return self.expand(self.pick(options), depth + 1)

    def schedule(self):
        name = self.pick(list(self.targets))
        key, setup = (", key", "key = $int % 2\n") if self.targets[name] else ("", "")
        delay = self.pick(["$wait", "$wait", "0"]) if name in self.later else "$wait"
        effect = f"vd.schedule({name}{key}, after={delay}$option)"
        if name in self.later and not self.finite:
            return f"{setup}effects.append({effect})"
        return f"{setup}effects += [vd.cancel({name}{key}), {effect}]"

    def event(self, name, parameter, opening, later):
        self.locals, self.later = [], later
        decorator = self.expand(self.maybe("decorator"), 1)
        parameters = ["s", "now", *[parameter] * bool(parameter)]
        self.locals = ["k"] * bool(parameter)
        if drawn := self.maybe("drawn"):
            stream = self.pick(["", ', stream="shared"']) if "streams" in self.features else ""
            parameters += ["*", f"d=vd.draw({drawn}{stream})"]
            self.locals.append("d")
        body = self.expand(f"effects = []\n{opening}$block\nreturn s, effects")
        if "chance(" in body:
            parameters += ["*"] * (not drawn) + ["chance=vd.draws()"]
        self.locals = []
        return f"{decorator}\ndef {name}({', '.join(parameters)}):\n{indent(body, '    ')}".lstrip()

    def conditional(self, name, kind):
        """The function of a conditional event, and its entry in `events`."""
        options = self.pick(self.phrases[kind])
        self.member = ", k" if "over=" in options else ""
        guard, opening = "$bool", ""
        if kind == "when":
            guard, opening = "s.fuel > 0 and $bool", "s = evolve(s, fuel=s.fuel - 1)\n"
            if self.faulty and self.chance.randint(0, 7) == 7:
                opening = ""  # A zero-delay loop, if the guard stays true.
        else:
            options += self.pick([", after=$of $wait", ", after=$positive"])
        function = self.event(name, self.member and "k: int", opening, list(self.targets))
        self.locals = ["k"] * bool(self.member)
        entry = self.expand(f"vd.when($of {guard}, {name}{options})", 1)
        self.locals = []
        return function, entry

    def events(self):
        """Every event's function, and the list of events."""
        names = list(self.targets)
        again = self.pick(["", "", "", "if $bool or $bool:\n    "])
        opening = (
            f"s = evolve(s, fuel=2)\n{again}effects.append(vd.schedule(beat, after=$wait))\n"
            "$schedule\n"
        )
        functions = [self.event("beat", "", opening, names)]
        for place, name in enumerate(names):
            functions.append(self.event(name, self.targets[name], "", names[place + 1 :]))
        listed = ["beat", *names, *self.phrases["listed"]]
        for kind in ("when", "timer"):
            for number in range(self.chance.randint(1, 2) if self.phrases[kind] else 0):
                function, entry = self.conditional(f"{kind}_{number}", kind)
                functions.append(function)
                listed.append(entry)
        listed = [listed.pop(self.chance.randint(0, len(listed) - 1)) for _ in range(len(listed))]
        if {"priorities", "weights"} & {*self.features} and self.chance.randint(0, 1):
            listed[-2:] = [f"({listed[-2]}, {listed[-1]})"]
        return functions, listed

    def named(self, kind):
        lines = []
        for number, text in enumerate(self.phrases[kind]):
            if kind in CLAIMS:
                text = f"lambda s{', pending' * ('pending' in text)}: {text}"
            lines.append(f'        "{kind} {number}": {self.expand(text, 1)},\n')
        return f"    {kind}={{\n{''.join(lines)}    }},\n" if lines else ""

    def module(self):
        fields = self.expand("\n".join([*self.phrases["field"], "fuel: vd.Count = 0"]))
        functions, listed = self.events()
        model = (
            "model = vd.Model(\n    initial=State(),\n    events=[\n"
            + "".join(f"        {entry},\n" for entry in listed)
            + "    ],\n    start=[vd.schedule(beat)],\n"
            + "".join(self.named(kind) for kind in (*CLAIMS, "averages", "derived"))
            + "    burst_limit=200,\n" * self.faulty
            + ")"
        )
        state = f"@frozen\nclass State:\n{indent(fields, '    ')}"
        pieces = [grammar.PREAMBLE, state, *self.phrases["helper"], *functions, model]
        return "\n\n\n".join(pieces + [grammar.COMPOSED] * ("parts" in self.features)) + "\n"
