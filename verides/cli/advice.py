"""What to do next: for each outcome of each command, one command that can be pasted."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from verides.cli.lines import CommandLine
from verides.display import Next

if TYPE_CHECKING:
    from collections.abc import Sequence

    from verides.checking import Check, Replay
    from verides.checking.exploration.result import Exploration
    from verides.exact import Solution
    from verides.experiments import Result, Trace
    from verides.kernel.violation import Violation
    from verides.notations import Spec
    from verides.studies import Probability, Sweep
    from verides.studies.grids import Case
    from verides.validation import Validation

_LONGER, _LEADING_EVENTS, _FEW_HITS = 5, 20, 100


def _next(why: str, line: CommandLine) -> Next:
    return Next(why, str(line))


def _check(
    line: CommandLine, why: str = "A check covers every run, and not only those seen."
) -> Next:
    return _next(why, line.to("check"))


def _report(line: CommandLine, why: str) -> Next:
    return _next(why, line.to("report", "--seed", "--experiment"))


def _is_untimed(spec: Spec) -> bool:
    return not getattr(spec.model.origin, "is_timed", True)


def _leading_to(line: CommandLine, violation: Violation, seed: int, replication: int) -> Next:
    events = violation.last_good.events + 1 if violation.last_good else 0
    trace = line.to("trace").plus(seed=seed, replication=replication, events=events)
    last = _LEADING_EVENTS if events > _LEADING_EVENTS else None
    return _next("See the events that led to it.", trace.plus(last=last))


def _for_longer(line: CommandLine, budget: float) -> Next:
    longer = line.plus(budget=max(10, math.ceil(budget * _LONGER)))
    return _next("More time may settle the rest.", longer)


def after_run(line: CommandLine, spec: Spec, result: Result) -> Next:
    if result.violation:
        return _leading_to(line, result.violation, result.experiment.seed, result.following)
    if _is_untimed(spec) or not result.measures:
        return _check(line)
    if result.drifting:
        return _next("It does not settle. See which parameters could relieve it.", line.to("show"))
    choice, (only, *others) = result.choice, result.replications
    if choice and (choice.short or choice.unsettled):
        more = line.plus(budget=choice.budget * _LONGER)
        return _next("A larger budget may give the precision that is missing.", more)
    has_intervals = any(each.low is not None for each in result.measures.values())
    if only.random and not (others or has_intervals or choice or "--replication" in line.options):
        again = line.plus(reps=10, output=None, save=None)
        return _next("One replication of this length gives no intervals.", again)
    return _report(line, "Check the model, and hold these figures against theory.")


def after_saving(line: CommandLine, result: Result) -> Next:
    design = result.experiment
    if result.stop not in ("time", "events"):
        return _check(line)
    on = line.to("run", "--engine", "--jobs", "--save").plus(resume=line.options["--save"])
    if design.until is None or result.stop == "events":
        return _next("Go on from the checkpoint.", on.plus(events=2 * (design.events or 1)))
    until = max(2 * design.until - design.warmup, 2 * design.warmup) or 1.0
    return _next("Go on from the checkpoint.", on.plus(until=until))


def after_check(line: CommandLine, spec: Spec, result: Check, saved: str | None) -> Next:
    from verides.checking import DEFAULT_BUDGET

    if saved:
        replay = CommandLine("replay", (saved, line.arguments[0]), {})
        return _next("Once the model is mended, run the same counterexamples again.", replay)
    if any(each.counterexample for each in result.properties):
        keeping = line.plus(save=line.unused_file(".counterexample.json"))
        return _next("Save the counterexample, to replay it once the model is mended.", keeping)
    budget = line.options.get("--budget", DEFAULT_BUDGET)
    if result.verdict == "violated":
        return _next("See what can happen, and what never fires.", line.to("explore"))
    if any(
        "does not compile" in each.detail
        for each in result.properties
        if each.verdict == "undecided"
    ):
        return _next("No proof comes with more time. Reword the line that is named above.", line)
    if result.verdict == "undecided" and result.seconds > budget / 2:
        return _for_longer(line, budget)
    if _is_untimed(spec):
        return _next("Count its states, and see whether it is live.", line.to("explore"))
    if result.verdict == "undecided":
        why = "No method has more to try. A simulation still tests the contracts at every event."
        return _next(why, line.to("run", "--seed"))
    return _report(line, "Simulate it, and hold the figures against theory.")


def after_explore(line: CommandLine, result: Exploration) -> Next:
    from verides.checking.exploration.result import DEFAULT_BUDGET, OUT_OF_STATES, OUT_OF_TIME

    if result.broken or result.suspect:
        return _check(line, "A check gives each contract its verdict.")
    if getattr(result, "liveness_was_skipped", False):
        return _next("Liveness takes longer on a graph this large.", line.plus(liveness=True))
    is_limited = not getattr(result, "unbounded", ())
    if is_limited and result.stopped_by == OUT_OF_STATES and "--max-states" in line.options:
        more = line.plus(max_states=line.options["--max-states"] * 10)
        return _next("A higher limit may reach the end.", more)
    budget = line.options.get("--budget", math.inf)
    if is_limited and result.stopped_by == OUT_OF_TIME and budget < DEFAULT_BUDGET:
        return _for_longer(line, budget)
    if not result.complete:
        return _check(line, "A check can prove properties without listing every state.")
    return _check(line, "Decide each of its properties.")


def after_replay(line: CommandLine, result: Replay, source: str, parameters: Sequence[str]) -> Next:
    """`parameters` are the saved ones, with those that were set."""
    if result.verdict == "violated":
        return _next("Mend the model, and run the same counterexamples again.", line)
    return _check(line.about(source, *parameters), "Only a check speaks for the other runs.")


def after_report(line: CommandLine, result: Validation) -> Next:
    from verides.checking import DEFAULT_BUDGET

    check = line.to("check", "--seed", "--budget")
    if result.check.verdict == "violated":
        saving = any(each.counterexample for each in result.properties)
        saved = line.unused_file(".counterexample.json") if saving else None
        return _next("See in the terminal how it is violated.", check.plus(save=saved))
    for trial in result.experiments:
        if violation := trial.result.violation:
            seed = trial.result.experiment.seed
            return _leading_to(line, violation, seed, trial.result.following)
    for trial in result.experiments:
        if any(verdict != "pass" for verdict in trial.verdicts):
            command = "trace" if trial.table and trial.table.verdict != "pass" else "run"
            named = trial.name if trial.name in result.spec.experiments else None
            alone = line.to(command, "--seed", "--experiment")
            alone = alone.plus(experiment=named) if len(result.spec.experiments) > 1 else alone
            return _next("Look at that experiment by itself.", alone)
    if result.check.verdict == "undecided":
        return _for_longer(check, line.options.get("--budget", DEFAULT_BUDGET))
    if _is_untimed(result.spec):
        return _next("Count its states, and see whether it is live.", line.to("explore"))
    run = line.to("run", "--seed", "--experiment")
    if result.verdict != "pass":
        return _next("Look at the simulation by itself.", run)
    return _next("Take the figures to a spreadsheet.", run.plus(output=line.unused_file(".csv")))


def after_trace(line: CommandLine, spec: Spec, result: Trace) -> Next:
    if result.violation:
        return _check(line, "A check looks for the shortest run that breaks it.")
    if result.stop == "events" and "--events" not in line.options and result.rows:
        more = line.plus(events=result.rows[-1].snapshot.events * 4, output=None)
        return _next("These are the first events only.", more)
    if _is_untimed(spec):
        return _check(line)
    return _next("Estimate its measures.", line.to("run", "--seed", "--experiment"))


def after_show(line: CommandLine) -> Next:
    if "--output" in line.options:
        return _check(line, "Decide each of its properties.")
    return _next("Draw it.", line.plus(output=line.unused_file(".svg")))


def after_solve(line: CommandLine, result: Solution) -> Next:
    if result.at:
        run = line.to("run").plus(until=result.at, warmup=0, reps=100)
        return _next("Simulate the same stretch of time.", run)
    if not result.exact:
        return _next("A simulation gives figures whose error is known.", line.to("run"))
    return _report(line, "Hold a simulation against these values.")


def after_staff(line: CommandLine, servers: int) -> Next:
    staffed = line.about(*line.arguments, f"servers={servers}")
    return _next("Simulate it with that many.", staffed.to("run"))


def after_sweep(
    line: CommandLine, result: Sweep, fixed: Sequence[str], cases: Sequence[Case]
) -> Next:
    from verides.notations.parameters import as_typed

    def at(place: int) -> CommandLine:
        own = cases[place].values
        others = [word for word in fixed if word.partition("=")[0] not in own]
        values = (f"{name}={as_typed(value)}" for name, value in own.items())
        return line.about(line.arguments[0], *others, *values)

    for place, point in enumerate(result):
        if point.violation:
            kept = "--until", "--events", "--warmup", "--reps", "--seed", "--experiment"
            return _next("Run by itself a point that broke a contract.", at(place).to("run", *kept))
    sound = [place for place, point in enumerate(result) if point.result]
    if not sound:
        return _next("See which parameters it takes.", CommandLine("show", line.arguments[:1], {}))
    if result.baseline not in sound:
        why = "Check a point that has a result, and hold it against theory."
        return _report(at(sound[0]), why)
    if "--output" not in line.options:
        saving = line.plus(output=line.unused_file(".sweep.csv"), measure=None)
        return _next("Take every figure to a spreadsheet.", saving)
    return _report(at(result.baseline), "Check the baseline, and hold it against theory.")


def after_probability(line: CommandLine, result: Probability | None) -> Next:
    """There is no result if a contract was broken."""
    if result is None:
        return _check(line, "A check looks for the shortest run that breaks it.")
    if not result.hits:
        asking = line.to("check").plus(sometimes=result.condition)
        return _next("A check can tell whether it ever happens.", asking)
    if result.hits == result.reps:
        return _check(line)
    factor = 10 if result.hits < _FEW_HITS else 4
    return _next("More replications narrow the interval.", line.plus(reps=result.reps * factor))
