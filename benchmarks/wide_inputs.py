"""Inputs of any size for wide.py. Each function gives a file's text."""

import random

from nets import ring

SERVICE = '"Exponential(mean=1)"'


def flow(stations: int) -> str:
    lines = [f"[pool.p{k}]\nunits = 2" for k in range(stations)]
    steps = ", ".join(f'{{ use = "p{k}", time = {SERVICE} }}' for k in range(stations))
    return "\n".join([*lines, f"[source.job]\nrate = 1\nthen = [{steps}]"])


def network(stations: int) -> str:
    lines = [f"population = {stations}", "[station]"]
    lines += [f"s{k} = {{ service = {SERVICE} }}" for k in range(stations)]
    lines += ["[routing]", *(f"s{k} = {{ s{(k + 1) % stations} = 1 }}" for k in range(stations))]
    return "\n".join(lines)


def net(stations: int) -> str:
    return ring(2 * stations)


def pnml(stations: int) -> str:
    kind = "http://www.pnml.org/version-2009/grammar/ptnet"
    lines = [f'<pnml><net id="ring" type="{kind}"><page id="page">']
    for k in range(stations):
        marking = "<initialMarking><text>1</text></initialMarking>" * (k % 2 == 0)
        lines += [f'<place id="p{k}">{marking}</place><transition id="t{k}"/>']
        lines += [f'<arc id="in{k}" source="p{k}" target="t{k}"/>']
        lines += [f'<arc id="out{k}" source="t{k}" target="p{(k + 1) % stations}"/>']
    return "\n".join([*lines, "</page></net></pnml>"])


def event_graph(stations: int) -> str:
    lines = ["[state]", *(f"n{k} = 0" for k in range(stations))]
    lines += ['[vertex.Run]\nedges = "Arrive"', "[vertex.Arrive]"]
    lines += ['edges = [{ to = "In0" }, { to = "Arrive", after = "Exponential(mean=2)" }]']
    for k in range(stations):
        serve = f'to = "Out{k}", after = {SERVICE}'
        onward = f', {{ to = "In{k + 1}" }}' * (k + 1 < stations)
        lines += [f'[vertex.In{k}]\ndo = "n{k} += 1"\nedges = {{ {serve}, when = "n{k} == 1" }}']
        lines += [f'[vertex.Out{k}]\ndo = "n{k} -= 1"']
        lines += [f'edges = [{{ {serve}, when = "n{k} > 0" }}{onward}]']
    return "\n".join(lines)


def activity_cycles(stations: int) -> str:
    cycle = " -> ".join(f"q{k} -> a{k}" for k in range(stations))
    lines = ["[entity]", f'job = {{ number = {stations}, cycle = "{cycle} -> q0" }}']
    lines += [f'm{k} = {{ number = 1, cycle = "i{k} -> a{k} -> i{k}" }}' for k in range(stations)]
    return "\n".join([*lines, "[activity]", *(f"a{k} = {SERVICE}" for k in range(stations))])


def cyclone(stations: int) -> str:
    lines = ["[queue]", *(f"q{k} = 1\nm{k} = 1" for k in range(stations)), "[combi]"]
    for k in range(stations):
        needs, to = f'["q{k}", "m{k}"]', f'["q{(k + 1) % stations}", "m{k}"]'
        lines += [f"a{k} = {{ needs = {needs}, duration = {SERVICE}, to = {to} }}"]
    return "\n".join(lines)


def idef0(stations: int) -> str:
    """A ring of boxes, in diagrams of at most six."""
    lines = [f"stocks = {{ q0 = {stations} }}", "[units]", *(f"m{k} = 1" for k in range(stations))]

    def box(node: str, low: int, high: int) -> None:
        lines.append(f'[box.A{node or 0}]\nname = "Work {node}"\ncontrols = "plan"')
        lines.append(f"mechanisms = {[f'm{k}' for k in range(low, high)]}")
        outputs = [f"q{high % stations}"] * bool(node) + ["done"] * (high == stations)
        lines.append(f"outputs = {outputs}" + f'\ninputs = "q{low}"' * bool(node))
        if (size := high - low) == 1:
            lines.append(f"time = {SERVICE}")
            return
        parts = size if size <= 6 else min(6, size // 3)
        for k in range(parts):
            box(f"{node}{k + 1}", low + size * k // parts, low + size * (k + 1) // parts)

    box("", 0, stations)
    return "\n".join(lines)


def composed(stations: int) -> str:
    return f"""
import verides as vd
from attrs import evolve, frozen

gap, work = vd.Exponential(mean=2), vd.Exponential(mean=1)

@frozen
class Station:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0

def arrive(s, now):
    again = vd.schedule(arrive, after=gap)
    if s.busy:
        return evolve(s, waiting=s.waiting.push(now)), [again]
    return evolve(s, busy=1), [again, vd.schedule(finish, after=work)]

def finish(s, now):
    if not s.waiting:
        return evolve(s, busy=s.busy - 1), []
    since, rest = s.waiting.pop()
    wait = vd.observe("wait", now - since)
    return evolve(s, waiting=rest), [wait, vd.schedule(finish, after=work)]

station = vd.Model(
    initial=Station(),
    events=[finish, arrive],
    start=[vd.schedule(arrive)],
    invariants={{"never idle while work waits": lambda s: s.busy == 1 or not s.waiting}},
)
model = vd.compose(**{{f"s{{k}}": station for k in range({stations})}})
"""


def reneging(waiting: int) -> str:
    """Twice the load that one server can take, so that about so many wait."""
    step = f'use = "desk", time = {SERVICE}, patience = "Exponential(mean={waiting})"'
    return f"units = {{ desk = 1 }}\n[source.job]\nrate = 2\nthen = {{ {step} }}"


def preemption(jobs: int) -> str:
    """A tenth of the jobs are in service, and the rest wait."""
    step = f'use = "cpu", time = {SERVICE}, priority = "rank", preempted = "resume"'
    return f"""units = {{ cpu = {jobs // 10} }}
[source.job]
population = {jobs}
rate = 0.2
attributes.rank = "DiscreteUniform(low=1, high=5)"
then = {{ {step} }}"""


def cancelling(timers: int) -> str:
    return f"""
import verides as vd

life, which = vd.Exponential(mean={timers}), vd.DiscreteUniform(low=0, high={timers - 1})

def expire(s, now, k):
    return s, [vd.schedule(expire, k, after=life)]

def reset(s, now, *, k=vd.draw(which)):
    anew = [vd.cancel(expire, k), vd.schedule(expire, k, after=life)]
    return s, [*anew, vd.count("resets"), vd.schedule(reset, after=0.1)]

timers = [vd.schedule(expire, k, after=life) for k in range({timers})]
model = vd.Model(initial=0, events=[expire, reset], start=[*timers, vd.schedule(reset)])
"""


def roads(towns: int) -> str:
    return f"""
import verides as vd

towns = [f"town {{k}}" for k in range({towns})]
roads = {{town: [towns[k // 2], towns[(k + 1) % {towns}]] for k, town in enumerate(towns)}}

def drive(at, now, *, way=vd.draw(vd.DiscreteUniform(low=0, high=1))):
    return roads[at][way], [vd.count("visits", key=at), vd.schedule(drive, after=1)]

model = vd.Model(initial=towns[0], events=[drive], start=[vd.schedule(drive)])
"""


def members(size: int) -> str:
    return f"""
import verides as vd

def toggle(s, now, *, k=vd.draw(vd.DiscreteUniform(low=0, high={2 * size}))):
    inside = set(s)
    inside.remove(k) if k in inside else inside.add(k)
    return frozenset(inside), [vd.schedule(toggle, after=1)]

model = vd.Model(
    initial=frozenset(), events=[toggle], start=[vd.schedule(toggle)], averages={{"inside": len}}
)
"""


def visits(rows: int) -> str:
    chance, now, lines = random.Random(0), 0.0, ["time,service,day"]
    for _ in range(rows):
        now += chance.expovariate(0.5)
        lines.append(f"{now:.4f},{chance.expovariate(1):.4f},{int(now // 480)}")
    return "\n".join(lines)


def event_log(rows: int) -> str:
    """Jobs that never meet."""
    lines = (f"{row + 1},{('arrive', 'finish')[row % 2]}" for row in range(rows))
    return "\n".join(["time,event", *lines])


ARRIVALS = """units = { desk = 1 }
[source.visitor]
arrivals = "data.csv"
then = { use = "desk", time = "service" }
"""
OBSERVATIONS = f"""units = {{ desk = 1 }}
until = 10_000
reps = 10
[source.visitor]
rate = 0.5
then = {{ use = "desk", time = {SERVICE} }}
[experiment.expect]
desk.wait = {{ observed = "data.csv", column = "service", tolerance = 0.5 }}
"""
NOTATIONS = {
    "flow": (flow, "toml"),
    "network": (network, "toml"),
    "net": (net, "toml"),
    "pnml": (pnml, "pnml"),
    "event-graph": (event_graph, "toml"),
    "activity-cycles": (activity_cycles, "toml"),
    "cyclone": (cyclone, "toml"),
    "idef0": (idef0, "toml"),
    "composed": (composed, "py"),
}
