"""Flows that are plainly a single queue or a product-form network, under their own names."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from verides.analytic import queues
from verides.analytic.networks import Centre, solve_closed, solve_open
from verides.analytic.numbers import ONE, ROUNDING, ZERO, NoFormula, Overloaded
from verides.analytic.system import Answer, Stream, System
from verides.analytic.times import Time, time_of
from verides.analytic.waiting import WaitInOrder
from verides.exact.deriving import derive
from verides.exact.journeys import Exit, Stop, Ways, folded, law_of, mixed, stop_of, ways
from verides.exact.result import Solution, Value
from verides.exact.values import value, value_of, weighted
from verides.flow.chart import Chart
from verides.flow.resources import Pool
from verides.flow.sources import Source
from verides.flow.steps import Leave, Path, Seize
from verides.flow.timetable import Timetable
from verides.kernel.clock import DEFAULT_RESOLUTION
from verides.kernel.distributions import Exponential

_NONE = Value(0.0, 0.0)


def solve(chart: Chart) -> Solution:
    if chart.parts or not chart.automatic:
        raise NoFormula("the flow has parts or measures of its own")
    if (chart.resolution or 0) > DEFAULT_RESOLUTION:
        raise NoFormula("the flow's clock rounds its times")
    pools = {thing.name: _plain(thing) for thing in chart.shared if isinstance(thing, Pool)}
    match [[*folded(_whole_journey(source))] for source in chart.sources]:
        case [[(Seize() as step, time), (Leave() as end, _), *_]] if not end.lost:
            (source,), stop = chart.sources, stop_of(step, time)
            if source.rate is not None or source.gap is not None:
                name = end.name or source.title
                return _solution(chart, *_queue(source, step, stop, pools[stop.pool or ""], name))
    return _solution(chart, *_network(chart, pools))


def _solution(chart: Chart, description: str, found: dict[str, Value]) -> Solution:
    own = (*chart.averages, *chart.derived)
    found = {name: each for name, each in found.items() if name not in own}
    found |= derive(chart.derived, found)
    unknown = [name for name in own if name not in found]
    counts = "only their rates are given" if "losses.rate" in found else "are left out"
    return Solution(
        method="formula",
        description=description,
        measures=found,
        missing=tuple(unknown),
        notes=(f"Counts, such as `throughput`, grow with a run's length and {counts}.",),
    )


def _whole_journey(source: Source[Any]) -> Path:
    return (*source.steps, Leave(None))


def _plain(pool: Pool) -> Pool:
    if isinstance(pool.units, Timetable) or pool.fails or not pool.units:
        raise NoFormula(f"{pool.name} has shifts, failures or no units")
    if pool.room < math.inf and pool.full == "block":
        raise NoFormula(f"{pool.name} blocks when it is full")
    return pool


def _gap(source: Source[Any]) -> Time:
    """For a population that comes again at once, 0."""
    begins = source.first is None or law_of(source.first).mean < math.inf
    is_steady = begins and source.times is None and source.limit is None
    if not (is_steady and source.batch == 1) or isinstance(source.rate, Timetable):
        raise NoFormula(f"{source.title} has a timetable, batches or a limit, or never begins")
    if source.rate == 0 or source.population == 0:
        raise NoFormula(f"no {source.title} ever comes")
    if source.rate is not None:
        return time_of(Exponential(rate=source.rate))
    return time_of(law_of(0 if source.gap is None else source.gap))


def _of_pool(pool: Pool, answer: Answer, doubt: float) -> dict[str, Value]:
    found = {
        f"{pool.name}.wait": value_of(answer, "Wq", doubt),
        f"{pool.name}.queue": value_of(answer, "Lq", doubt),
    }
    if pool.units == math.inf:
        return found | {f"{pool.name}.busy": value_of(answer, "L", doubt)}
    assert not isinstance(pool.units, Timetable)
    share = value_of(answer, "utilization", doubt)
    busy = weighted([(Decimal(pool.units), share)], 0.0)
    return found | {f"{pool.name}.busy": busy, f"{pool.name}.utilization": share}


def _queue(
    source: Source[Any], step: Seize[Any], stop: Stop, pool: Pool, way_out: str
) -> tuple[str, dict[str, Value]]:
    service = time_of(stop.law)
    system = System(
        classes=(Stream(_gap(source), service),),
        servers=pool.most,
        capacity=pool.most + pool.room,
        population=source.population or math.inf,
        patience=None if step.patience is None else time_of(law_of(step.patience)),
        order=pool.order,
    )
    lost = _loss(step.lost, source) if pool.room < math.inf else None
    reneged = _loss(step.reneged, source) if system.patience else None
    if way_out in (lost, reneged) or (lost and lost == reneged):
        raise NoFormula("two ways out have one name")
    try:
        answer = queues.solve(system)
    except Overloaded as overload:
        raise Overloaded({pool.name: overload.loads[""]}) from None
    doubt = system.doubt
    found = {"inside": value_of(answer, "L", doubt), **_of_pool(pool, answer, doubt)}
    if lost and answer.measures["p_block"]:
        found[f"{lost}.time"] = _NONE
    if reneged and answer.measures["p_wait"]:
        granted, given_up = _waits_by_fate(answer, doubt)
        found[f"{pool.name}.wait"] = granted
        found[f"{pool.name}.reneged.wait"] = found[f"{reneged}.time"] = given_up
    stay = weighted([(ONE, found[f"{pool.name}.wait"]), (service.mean, Value(1.0))], doubt)
    found = {"time_in_system": stay, f"{way_out}.time": stay} | found
    if lost or reneged:
        served, *losses = _rates_by_fate(system, answer)
        rates = {"throughput": served, way_out: served, "losses": sum(losses, ZERO)}
        for word, name, rate in zip(("lost", "reneged"), (lost, reneged), losses, strict=True):
            rates |= {f"{pool.name}.{word}": rate, name: rate} if name else {}
        relative = 4 * (ROUNDING + doubt * answer.sensitivity)
        found |= {f"{n}.rate": value(rate, relative * float(rate)) for n, rate in rates.items()}
    return answer.description, found


def _rates_by_fate(system: System, answer: Answer) -> tuple[Decimal, Decimal, Decimal]:
    """How many are served, find no room and give up, in a unit of time."""
    known = answer.measures
    served, blocked = known["throughput"], known["p_block"]
    reneged = known["Lq"] * system.patience.rate if system.patience else ZERO
    return served, (served + reneged) * blocked / (1 - blocked), reneged


def _loss(steps: Path, source: Source[Any]) -> str:
    match steps:
        case (Leave(lost=None | True) as end,):
            return end.name or source.title
    raise NoFormula("those who give up or find no room do more than leave")


def _waits_by_fate(answer: Answer, doubt: float) -> tuple[Value, Value]:
    """Of those who are served, and of those who give up."""
    if not isinstance(answer.waiting, WaitInOrder):
        raise NoFormula("patience needs the order of arrival")
    quitting = answer.measures["Wq"] * answer.waiting.abandonment
    served, lost = answer.waiting.parts()
    relative = ROUNDING + doubt * answer.sensitivity
    granted, given_up = served / (1 - quitting), lost / quitting
    return value(granted, relative * float(granted)), value(given_up, relative * float(given_up))


def _network(chart: Chart, pools: Mapping[str, Pool]) -> tuple[str, dict[str, Value]]:
    sources, population = chart.sources, chart.sources[0].population
    if len(sources) > 1 and any(source.population is not None for source in sources):
        raise NoFormula("a population shares the flow with another source")
    for pool in pools.values():
        if pool.room < math.inf:
            raise NoFormula(f"{pool.name} has limited room, and is not a single queue")
    gaps = [_gap(source) for source in sources]
    if population is None and not all(gap.mean for gap in gaps):
        raise NoFormula("arrivals have no gap")
    rates = [ONE] if population else [gap.rate for gap in gaps]
    rate = sum(rates, ZERO)
    ends = mixed((own / rate, _ends(source)) for own, source in zip(rates, sources, strict=True))
    visits = mixed((ONE, {None: way}) for way in ends.values())[None].visits
    times = {stop: time_of(stop.law) for stop in visits}
    centres = _centres(visits, times, pools)
    if population:
        _vet_turns(centres, gaps[0], pools)
        away = Centre("", math.inf, [(ONE, gaps[0])])
        *answers, _ = solve_closed([*centres.values(), away], population)
    else:
        answers = solve_open([*centres.values()], rate, all(gap.is_exponential for gap in gaps))
    if not answers:
        raise NoFormula("no step takes time")

    doubt = 4 * len(visits) * ROUNDING + max(time.doubt for time in (*times.values(), *gaps))
    by_pool = dict(zip(centres, answers, strict=True))
    stays = {
        stop: weighted([(ONE, value_of(by_pool[stop.pool], "Wq", doubt)), (t.mean, Value(1.0))], 0)
        for stop, t in times.items()
    }
    groups: dict[str, list[tuple[Decimal, Ways]]] = {}
    for end, way in ends.items():
        assert end is not None
        for name in ["time_in_system"] * (not end.is_lost) + [f"{end.name}.time"]:
            groups.setdefault(name, []).append((ONE, {None: way}))
    found = {}
    for name, group in groups.items():
        chance, counts = mixed(group)[None]
        found[name] = weighted(((n / chance, stays[stop]) for stop, n in counts.items()), doubt)
    found["inside"] = weighted(((ONE, value_of(each, "L", doubt)) for each in answers), 0.0)
    for title, answer in by_pool.items():
        found |= {} if title is None else _of_pool(pools[title], answer, doubt)
    return answers[0].description, found


def _vet_turns(centres: Mapping[str | None, Centre], away: Time, pools: Mapping[str, Pool]) -> None:
    """Where all time is spent at one pool its queue never empties, and a mean needs all served."""
    busy = [name for name, centre in centres.items() if centre.demand]
    match busy:
        case [str(name)] if not away.mean and pools[name].order == "lifo":
            raise NoFormula(f"{name} serves the newest first, so some may wait for ever")


def _ends(source: Source[Any]) -> Ways:
    return mixed(
        (ONE, {Exit(end.name or source.title, end.is_lost): way})
        for end, way in ways(_whole_journey(source)).items()
        if end is not None
    )


def _centres(
    visits: Mapping[Stop, Decimal], times: Mapping[Stop, Time], pools: Mapping[str, Pool]
) -> dict[str | None, Centre]:
    """One for each pool, and under None one for all the delays."""
    stops: dict[str | None, list[Stop]] = {}
    for stop in visits:
        stops.setdefault(stop.pool, []).extend([stop] * bool(visits[stop]))
    if any(len({stop.priority for stop in listed}) > 1 for listed in stops.values()):
        raise NoFormula("a pool serves by priority")
    return {
        name: Centre(
            name or "",
            math.inf if name is None else pools[name].most,
            [(visits[stop], times[stop]) for stop in listed],
        )
        for name, listed in stops.items()
    }
