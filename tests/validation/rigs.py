"""Small models whose measures are known, and a checker whose verdict is given."""

from attrs import evolve, frozen

import verides as vd
from verides import checking
from verides.validation import validate, validating


@frozen
class Desk:
    seen: vd.Count = 0


def sampler(value, name="x", **claims):
    """Observes one draw at each of the times 0, 1, 2 and so on."""

    def tick(s, now, *, x=vd.draw(value)):
        losses = [vd.count("lost")] if x > 100 else []
        effects = [vd.observe(name, x), vd.schedule(tick, after=1), *losses]
        return evolve(s, seen=s.seen + 1), effects

    averages = {"seen": lambda s: s.seen}
    return vd.Model(
        initial=Desk(), events=[tick], start=[vd.schedule(tick)], averages=averages, **claims
    )


def spec_of(model, **experiment):
    return vd.Spec(model=model, name="rig", experiments={"main": vd.Experiment(**experiment)})


def validated(model, extra_events=None, **experiment):
    spec = spec_of(model, **experiment)
    return validate(spec, engine="reference", extra_events=extra_events, sensitivity=False)


def checker_says(monkeypatch, verdict):
    """Stand in for the checker, with one verdict on every property."""

    def check(model, **options):
        return checking.Check(
            tuple(
                checking.Judgement(name, kind, checking.Verdict(verdict), "given", "by the test")
                for name, kind in checking.properties_of(model)
            )
        )

    monkeypatch.setattr(validating, "check", check)
