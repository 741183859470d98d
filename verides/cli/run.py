from functools import partial
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import STATUS, conclude, progress_bar, tell, working


def run(
    source: options.Source,
    parameters: options.Parameters = None,
    until: options.Until = None,
    events: options.Events = None,
    warmup: Annotated[
        float | None, typer.Option(metavar="T", help="Clear the statistics after this long.")
    ] = None,
    reps: options.Reps = None,
    seed: options.Seed = None,
    jobs: options.Jobs = 1,
    engine: options.Engine = options.EngineChoice.AUTO,
    experiment: options.Named = None,
    as_json: options.Json = False,
) -> None:
    """Simulate a model and estimate its measures.

    Options override the spec's experiment. With no length in either, it makes 10 replications of
    20,000 events.
    """
    told: list[str] = []

    def note(text: str) -> None:
        told.append(text)
        tell(f"Note: {text}")

    with working(), progress_bar() as progress:
        from verides.experiments import simulate

        spec = options.loaded(source, parameters)
        result = simulate(
            spec.model,
            spec.experiment(
                experiment, until=until, events=events, warmup=warmup, reps=reps, seed=seed
            ),
            engine=engine.value,
            jobs=jobs,
            progress=partial(progress, "Simulating"),
            notify=note,
        )
    status = STATUS.get(result.stop, 0)
    if as_json:
        conclude(result.to_json(), status)
    if result.violation:
        last_good = result.violation.last_good
        replay = options.spelt(
            "trace",
            source,
            parameters,
            *("--seed", result.experiment.seed, "--replication", len(result.replications)),
            *("--events", last_good.events + 1 if last_good else 0, "--last", 20),
        )
        advice = [f"To see what led to it: {replay}"]
    elif len(result.replications) == 1 and result.replications[0].random and result.measures:
        advice = ["One replication gives no intervals. For those, add --reps 10."]
    else:
        advice = []
    notes = [f"Note: {text}" for text in result.notes if text not in told]
    conclude("\n\n".join([f"{spec.title}\n{result.summary()}", *notes, *advice]), status)
