from verides.cli import options
from verides.cli.terminal import STATUS, conclude, progress_bar, working


def check(
    source: options.Source,
    parameters: options.Parameters = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Prove each property, or show a run that breaks it."""
    with working(), progress_bar() as progress:
        from verides import api

        spec = options.loaded(source, parameters)
        result = api.check(
            spec,
            budget=budget,
            seed=seed or 0,
            progress=lambda at: progress(
                f"{at.decided} of {at.total} decided, {at.method}", at.seconds / at.budget
            ),
        )
    conclude(result.to_json() if as_json else f"{spec.title}\n\n{result}", STATUS[result.verdict])
