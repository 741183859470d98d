"""Small models whose answers are known in closed form, one for each rule of the kernel."""

import math

import numpy as np
import pytest
from attrs import evolve, frozen
from scipy import linalg

import verides as vd
from specs import milling_cell
from tests.campaigns import slow
from tests.chains.rig import E, assert_refused, assert_values, solved
from verides.exact import Request, Unstable, solve
from verides.nets import Net, Transition
from verides.notations import Spec


@frozen
class S:
    n: int = 0
    made: int = 0
    at: float = 0.0


def model_of(events, start=(), **more):
    more.setdefault("averages", {"n": lambda s: s.n})
    return vd.Model(initial=more.pop("initial", S()), events=events, start=list(start), **more)


def test_timestamps_and_counters_are_left_out():
    solution = solved(milling_cell.model())
    assert_values(solution, {"queue": 2.25, "in_system": 3, "parts.rate": 0.5, "throughput": 0.5})
    assert set(solution.details["left_out"]) == {"wait", "time_in_system"}
    assert solution.details["truncated"] and "truncated" in str(solution)


def test_the_first_hours_are_those_of_the_birth_and_death_chain():
    expected = milling_cell.from_the_start(0.5, 1 / 1.5, 1, hours=80)
    solution = solved(milling_cell.model(), at=80)
    for name, each in expected.items():
        assert solution[name].mean == pytest.approx(each.value, rel=1e-9)


def test_a_rate_is_fixed_when_its_event_is_scheduled():
    slow, fast = E(mean=3), vd.Erlang(k=3, mean=1)

    def ring(s, now):
        return evolve(s, n=0), [vd.schedule(arm, after=fast), vd.cancel(stir)]

    def arm(s, now):
        s = evolve(s, n=1)
        return s, [vd.schedule(ring, after=E(mean=2 * s.n)), vd.schedule(stir, after=slow)]

    def stir(s, now):
        return evolve(s, n=5), []

    stirred = (1 / 3) / (1 / 3 + 1 / 2)
    mean = 2 * (1 - stirred + 5 * stirred) / 3
    assert_values(solved(model_of([ring, arm, stir], [vd.schedule(arm)])), {"n": mean})


def test_draws_of_every_kind_and_a_loop_of_vanishing_states():
    gap = vd.Hyperexponential(chances=[0.25, 0.75], means=[5, 1])
    heads, size = vd.Bernoulli(p=1e-9), vd.Poisson(mean=3)

    def toss(s, now, *, chance=vd.draws()):
        if not chance(heads):
            return evolve(s, n=1 - s.n), [vd.schedule(toss), vd.count("tails")]
        return s, [vd.schedule(rest, after=gap), vd.observe("size", chance(size))]

    def rest(s, now, *, wait=vd.draw(vd.Gamma(shape=2, scale=1)), chance=vd.draws()):
        face = chance(vd.DiscreteUniform(low=1, high=6 + s.n * 0))
        return s, [vd.schedule(toss, after=wait), vd.observe("face", face * face)]

    solution = solved(model_of([toss, rest], [vd.schedule(toss)]))
    assert_values(solution, {"tails.rate": (1e9 - 1) / 4, "size": 3, "face": 91 / 6, "n": 0.5})


def test_events_with_no_delay_go_by_priority_and_then_in_order():
    def add(s, now, digit):
        return evolve(s, n=10 * s.n + digit), []

    start = [vd.schedule(add, d, priority=p) for d, p in ((3, 1), (1, 1), (4, 0), (2, 1), (5, 0))]
    assert_values(solved(model_of([add], [*start, vd.cancel(add, 1)])), {"n": 4532})


@pytest.mark.parametrize("memory", ["enabling", "age", "resample"])
def test_the_memory_of_a_timer(memory):
    def flip(s, now):
        return evolve(s, n=1 - s.n), []

    def done(s, now):
        return s, [vd.count("done")]

    work = vd.when(lambda s: s.n == 1, done, after=vd.Erlang(k=2, rate=3), memory=memory)
    solution = solved(model_of([vd.when(lambda s: True, flip, after=E(rate=1)), work]))
    whole = (3 / 4) ** 2  # Both phases end before the flip.
    rate = 0.5 * 1.5 if memory == "age" else 0.5 * whole / (1 - whole)
    assert_values(solution, {"done.rate": rate})


def test_paused_work_keeps_its_phases():
    work, spell = vd.Erlang(k=4, mean=2), E(mean=1)

    def flip(s, now):
        effect = vd.resume(done) if s.n else vd.pause(done)
        return evolve(s, n=1 - s.n), [effect, vd.schedule(flip, after=spell)]

    def done(s, now):
        return s, [vd.count("done"), vd.schedule(done, after=work)]

    start = [vd.schedule(flip, after=spell), vd.schedule(done, after=work)]
    assert_values(solved(model_of([flip, done], start)), {"done.rate": 0.25})


def ruin(**more):
    """A gambler with 2 of 5 chips."""
    moves = [
        Transition("win", {"mine": 1, "yours": 1}, {"mine": 2}, rate=2),
        Transition("lose", {"mine": 1, "yours": 1}, {"yours": 2, "lost": 1}, rate=1),
    ]
    return Net({"mine": 2, "yours": 3, "lost": 0}, moves, **more)


def test_several_closed_classes():
    derived = {"twice": lambda m: 2 * m["tokens.mine"].mean + 1}
    solution = solved(ruin(derived=derived | {"square": lambda m: m["tokens.mine"].mean ** 2}))
    wins = (1 - 0.5**2) / (1 - 0.5**5)
    games = (5 * wins - 2) * 3
    expected = {"tokens.mine": 5 * wins, "twice": 10 * wins + 1, "time_to_absorption": games / 3}
    assert_values(solution, expected | {"firings.win": games * 2 / 3, "throughput.win": 0})
    assert "depends on chance" in str(solution) and "square" not in solution.measures


@pytest.mark.parametrize("time", [0, 0.3, 7, 1e7])
def test_a_stiff_chain_at_a_time(time):
    moves = [
        Transition("fail", "up", "down", rate=1e-4, servers=2),
        Transition("mend", "down", "up", rate=50),
    ]
    solution = solved(Net({"up": 2, "down": 0}, moves), at=time)
    rates = np.array([[-2e-4, 2e-4, 0], [50, -50 - 1e-4, 1e-4], [0, 50, -50]])
    shares = linalg.expm(rates * min(time, 7))[0]
    assert solution["tokens.down.last"].mean == pytest.approx(shares @ [0, 1, 2], rel=1e-8)
    assert solution["tokens.down.last"].error < 1e-11


def test_a_counter_that_comes_to_an_end_is_kept():
    net = Net({"up": 3, "failed": 0}, [Transition("fail", "up", "failed", rate=1, servers=3)])
    assert_values(solved(net), {"tokens.failed": 3, "time_to_absorption": 11 / 6})
    gone = 1 - math.exp(-2)
    expected = {"tokens.failed.last": 3 * gone, "tokens.failed": 3 - 1.5 * gone}
    assert_values(solved(net, at=2), expected | {"firings.fail": 3 * gone})


def test_a_run_that_stops_has_no_time_averages():
    def tick(s, now):
        return evolve(s, n=s.n + 1), [vd.count("ticks"), *([vd.stop()] if s.n == 3 else [])]

    solution = solved(model_of([vd.when(lambda s: True, tick, after=E(rate=2))]))
    assert_values(solution, {"n.last": 4, "ticks": 4, "time_to_absorption": 2})
    assert "n" not in solution.measures


def test_a_tandem_queue_at_load_99_has_its_product_form():
    moves = [("arrive", "room", "a", 0.99), ("move", "a", "b", 1), ("leave", "b", "room", 1.25)]
    net = Net({"room": 250, "a": 0, "b": 0}, [Transition(*m[:3], rate=m[3]) for m in moves])
    jobs = np.arange(251)
    shares = np.convolve(0.99**jobs, (0.99 / 1.25) ** jobs)[:251]
    assert_values(solved(net), {"tokens.room": 250 - shares @ jobs / shares.sum()}, 1e-11)


def test_the_error_of_a_truncation_covers_the_product_form():
    moves = [("arrive", {}, "a", 0.9), ("move", "a", "b", 1.1), ("leave", "b", {}, 1)]
    net = Net({"a": 0, "b": 0}, [Transition(*m[:3], rate=m[3]) for m in moves])
    assert_values(solved(net), {"tokens.a": 4.5, "tokens.b": 9}, 1e-8)


def test_ids_that_only_cancel_do_not_make_the_chain_endless():
    gap, patience = E(rate=2), E(rate=0.5)

    def arrive(s, now):
        line, made = s
        again = vd.schedule(arrive, after=gap)
        if len(line) == 3:
            return s, [again]
        return (line.push(made), made + 1), [again, vd.schedule(give_up, made, after=patience)]

    def give_up(s, now, who):
        return (s[0].remove(who), s[1]), []

    def serve(s, now):
        who, rest = s[0].pop()
        return (rest, s[1]), [vd.cancel(give_up, who)]

    events = [arrive, give_up, vd.when(lambda s: len(s[0]) > 0, serve, after=E(rate=1))]
    averages = {"n": lambda s: len(s[0]), "made": lambda s: s[1]}
    model = model_of(events, [vd.schedule(arrive)], initial=(vd.Queue(), 1), averages=averages)
    shares = np.cumprod([1, 2 / 1.5, 2 / 2, 2 / 2.5])
    assert_values(solution := solved(model), {"n": shares @ [0, 1, 2, 3] / shares.sum()})
    assert solution.details["states"] == 4 and "made" not in solution.measures


def test_what_depends_on_the_length_of_a_run_is_left_out():
    def tick(s, now):
        return evolve(s, made=s.made + 1), [vd.observe("two", 2), vd.observe("when", now)]

    derived = {
        "rate": lambda m: m["when"].count / m.elapsed,
        "cost": lambda m: 3 * m["two"].total,
        "root": lambda m: math.sqrt(m["two"].count),
        "gap": lambda m: m["two"].count - m["when"].count,
        "late": lambda m: min(1.0, m["when"].mean),
        "peak": lambda m: 1 if m["n"].max > 3 else 0,
    }
    averages = {"n": lambda s: s.n, "made": lambda s: s.made}
    events = [vd.when(lambda s: True, tick, after=E(rate=4))]
    solution = solved(model_of(events, derived=derived, averages=averages))
    assert_values(solution, {"rate": 4, "cost.rate": 24, "two": 2})
    assert {"when", "made", "root", "late", "peak"} <= solution.details["left_out"].keys()
    assert "gap" not in solution.measures


def birth_and_death(up, down):
    moves = [Transition("up", {}, "n", rate=up), Transition("down", "n", {}, rate=down)]
    return Net({"n": 0}, moves)


@pytest.mark.parametrize("rate", [1.0, slow(1.01)])
def test_an_unstable_chain_is_refused(rate):
    with pytest.raises(Unstable, match="no steady state"):
        solved(birth_and_death(rate, 1.0))


def test_a_drift_behind_unlikely_states_is_seen():
    spec = Spec(model=birth_and_death(0.1, lambda m: 1.0 if m.n < 500 else 0.05), name="line")
    with pytest.raises(vd.ModelError, match="over 30,000 states"):
        solve(spec, Request(method="chain", max_states=30_000))


def test_growth_that_may_escape_for_good_is_not_taken_for_extinction():
    moves = [Transition("up", "n", {"n": 2}, rate=2), Transition("down", "n", {}, rate=1)]
    spec = Spec(model=Net({"n": 1}, moves), name="family")
    with pytest.raises(vd.ModelError, match="may be unstable"):
        solve(spec, Request(method="chain", max_states=30_000))


def test_what_is_no_markov_chain_is_refused():
    gap = E(mean=1)

    def by_clock(s, now):
        return evolve(s, n=int(now - s.at > 1), at=now), [vd.schedule(by_clock, after=gap)] * (
            1 if s.n else 2
        )

    def fixed(s, now):
        return s, [vd.schedule(fixed, after=2.0)]

    def twice(s, now, *, time=vd.draw(gap)):
        return s, [vd.schedule(twice, after=time), vd.schedule(idle, after=time)]

    def first_of_two(s, now):
        return s, [vd.schedule(idle, after=gap), vd.schedule(idle, after=gap), vd.cancel(idle)]

    def loop(s, now):
        return evolve(s, n=1 - s.n), [vd.schedule(loop)]

    def idle(s, now):
        return s, []

    def broken(s, now):
        return evolve(s, n=s.n - 1), [vd.schedule(broken, after=gap)]

    for event, words in (
        (by_clock, "depends on the clock"),
        (fixed, "not made of exponential phases"),
        (twice, "earlier continuous draw"),
        (first_of_two, "due first"),
        (loop, "time never advances"),
        (broken, 'violate "small"'),
    ):
        claims = {"small": lambda s: s.n > -5}
        assert_refused(model_of([event, idle], [vd.schedule(event)], invariants=claims), words)
    timer = vd.when(lambda s: True, idle, after=gap)
    assert_refused(model_of([timer], resolution=1.0), "resolution is so coarse")
    assert_refused(vd.load("M/D/2", arrival_rate=1, service_rate=1), "exponential phases")


def test_a_counter_that_control_reads_is_not_called_unstable():
    def tick(s, now):
        return evolve(s, made=s.made + 1, n=1 - s.n), []

    spec = Spec(
        model=model_of([vd.when(lambda s: True, tick, after=lambda s: E(rate=1 + s.made % 5))]),
        name="m",
    )
    with pytest.raises(vd.ModelError, match="`made`, which only grows"):
        solve(spec, Request(method="chain", max_states=30_000))


def test_a_derived_average_has_a_last_value():
    solution = solved(vd.load("M/M/1/1", arrival_rate=1, service_rate=2), at=0.5)
    busy = (1 - math.exp(-1.5)) / 3
    assert_values(solution, {"L.last": busy, "p0.last": 1 - busy, "L": 1 / 3 - busy / 1.5})
    assert "throughput.last" not in solution.measures


def test_the_budget_is_kept():
    assert_refused(birth_and_death(1.0, 2.0), "budget of 1e-06 s", budget=1e-6)
