"""Random flows as source text. Their times are small whole numbers, so that ties abound."""

from hypothesis import strategies as st

FEATURES = (
    *("priority", "preemption", "reneging", "balking", "loss", "blocking", "shifts", "failures"),
    *("joint", "sizes", "holding", "lifo", "overtaking", "branches", "loops", "batches", "splits"),
)
BEYOND_THE_ORACLE = ("chance", "stocks", "copies", "population", "finishing repairs")
HEAD = """\
import verides as vd
from verides.flow import *

"""
UNTIL = 80


def flows(features=FEATURES):
    return st.randoms(use_true_random=False).map(lambda chance: write(chance, features))


def write(chance, features=FEATURES):
    """A few features at a time meet each other more often than all of them at once would."""
    return Writer(chance, {name for name in features if chance.randint(0, 2) == 2}).module()


def call(function, *arguments, **options):
    given = [*map(str, arguments), *(f"{k}={v}" for k, v in options.items() if v is not None)]
    return f"{function}({', '.join(given)})"


class Writer:
    def __init__(self, chance, features):
        self.chance, self.features, self.pick = chance, features, chance.choice
        self.order = '"lifo"' if self.may("lifo") else None
        self.sizes, self.single, self.unpreempted = {}, set(), set()

    def may(self, feature, odds=2):
        return feature in self.features and self.chance.randint(1, odds) == odds

    def module(self):
        pools = [f"{name} = {self.pool(name)}\n" for name in "abc"[: self.chance.randint(1, 3)]]
        sources = [f"    {self.source(name)},\n" for name in "xy"[: self.chance.randint(1, 2)]]
        stock = 'stock = Stock("stock", 1, capacity=3)\n' * ("stocks" in self.features)
        return f"{HEAD}{''.join(pools)}{stock}model = Flow(\n{''.join(sources)})\n"

    def pool(self, name):
        most = units = self.chance.randint(1, 3)
        options = {"order": self.order}
        if self.may("failures"):
            # In a larger pool, chance picks the unit that fails.
            most = units = most if "chance" in self.features else 1
            repairs = [self.time(own=False), 'Pool("fitter").use(2)']
            repairs += [f"{other}.use(1)" for other in self.sizes]
            options["fails"] = call(
                "Failure",
                gap=self.chance.randint(2, 9),
                repair=self.pick(repairs),
                work='"finish"' if self.may("finishing repairs") else self.rework(),
                clock=self.pick([None, '"busy"']),
            )
        if self.may("shifts"):
            levels = [most, *(self.chance.randint(0, most) for _ in range(self.pick([1, 2])))]
            self.chance.shuffle(levels)
            units = call("Timetable", levels, every=self.chance.randint(2, 6))
            options["off_shift"] = self.pick(['"finish"', '"evict"'])
            options["evicted"] = self.rework() if options["off_shift"] == '"evict"' else None
        if self.may("blocking"):
            options |= {"room": self.pick([0, 1, 2]), "full": '"block"'}
            self.single |= {name} if options["room"] == 0 else set()
        elif self.may("loss"):
            options["room"] = self.pick([0, 1, 2])
        if self.may("overtaking"):
            options["overtaking"] = True
            self.unpreempted.add(name)
        if "sizes" not in self.features and "joint" not in self.features and self.may("chance"):
            options["order"] = '"random"'
        self.sizes[name] = most
        return call("Pool", f'"{name}"', units, **options)

    def source(self, name):
        number = self.chance.randint(1, 6)

        def listed(low, high):
            values = [self.chance.randint(low, high) for _ in range(number)]
            return call("vd.Sequence", values=values, repeat=True)

        ids = call("vd.Sequence", values=[f"{name}{n}" for n in range(number)], repeat=True)
        own = f'"rank": {listed(0, 2)}, "size": {listed(1, 2)}, "work": {listed(0, 5)}'
        timing = {"times": sorted(self.chance.randint(0, 10) for _ in range(number))}
        if self.may("population"):
            timing = {"population": number + 1, "gap": self.pick([None, 2]), "limit": 12}
        timing |= {"by": "lambda e, w: e.id", "attributes": f'{{"id": {ids}, {own}}}'}
        steps = "".join(f"        {step},\n" for step in self.steps(2, set(), 3))
        source = call("Source", f'"{name}"', **timing)
        return f"{source}.then(\n{steps}    )"

    def time(self, own=True):
        if self.may("chance"):
            return call("vd.DiscreteUniform", low=0, high=4)
        return self.pick([1, 2, 3, 5, 0, *["lambda e, w: e.work"] * 2 * own])

    def rework(self):
        return self.pick(['"resume"', '"restart"', '"redraw"', 'leave("cut")', "delay(1)"])

    def way_out(self):
        return self.pick([None, "[]", "delay(1)"])

    def steps(self, depth, held, most=2, shared=False):
        return [self.step(depth, held, shared) for _ in range(self.chance.randint(1, most))]

    def step(self, depth, held, shared):
        """`shared` is true within a batch, which cannot split."""

        def inner(held=held, shared=shared):
            return ", ".join(self.steps(depth - 1, held, shared=shared))

        free = [name for name in self.sizes if name not in held]
        if depth and free and self.may("holding"):
            name = self.pick(free)
            options = self.options([name], leaving=True)
            seize = call(f"{name}.seize", self.units(name), **options)
            ending = self.pick([f", {name}.release()", ', leave("early")'][: 1 + (depth < 2)])
            return f"when(lambda e, w: e.work < 9, {seize}, {inner(held | {name})}{ending})"
        if depth and self.may("branches", 3):
            return call("when", "lambda e, w: e.rank == 1", inner(), otherwise=f"[{inner()}]")
        if depth and self.may("loops", 3):
            return call("repeat", inner(), times=self.pick([2, "lambda e, w: e.size"]))
        if depth and not held and self.may("batches", 3):
            return call("batch", 2, inner(shared=True), patience=self.pick([None, 0, 3]))
        if depth == 2 and self.may("splits", 3):
            return "split(2)"
        if depth and self.may("copies", 3):
            both = 'together(delay(2), Pool("lab").use(1))'
            return self.pick([f"spawn({inner(set())})", "combine(2, patience=2)", both])
        if self.may("stocks", 3):
            amount = self.pick([1, "lambda e, w: e.size"])
            return call(self.pick(["stock.take", "stock.put"]), amount, patience=self.time())
        if not free or self.chance.randint(1, 6) == 6:
            return call("delay", self.time())
        names, joint = [self.pick(free)], [name for name in free if name not in self.single]
        if len(joint) > 1 and self.may("joint"):
            names = self.chance.sample(joint, 2)
        needs = ", ".join(f"{name}: {self.units(name, len(names) == 1)}" for name in names)
        return call("use", f"{{{needs}}}", self.time(), **self.options(names))

    def units(self, name, may_vary=True):
        if self.sizes[name] > 1 and self.may("sizes"):
            return self.pick(
                [2, "lambda e, w: e.size"][: 1 + (may_vary and name not in self.single)]
            )
        return 1

    def options(self, names, leaving=False):
        options = {}
        if self.may("priority") or self.may("preemption"):
            options["priority"] = self.pick(["lambda e, w: e.rank", 1, -1])
        if self.unpreempted.isdisjoint(names) and self.may("preemption"):
            options["preempted"] = self.rework()
        if self.may("reneging"):
            options |= {"patience": self.time(), "reneged": None if leaving else self.way_out()}
        if self.may("balking"):
            test = "lambda e, w: e.rank == 2"
            options |= {"balk": test, "balked": None if leaving else self.way_out()}
        if self.may("loss") and not leaving:
            options["lost"] = self.way_out()
        return options
