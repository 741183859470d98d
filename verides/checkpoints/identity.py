"""Whether a checkpoint belongs to this model, and to these random streams."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from hashlib import sha256
from typing import Any

from verides.checkpoints.lasting import lasting_digest
from verides.checkpoints.reach import Reach
from verides.display.words import some
from verides.files.stored import member
from verides.kernel import streams
from verides.kernel.distributions import as_distribution
from verides.kernel.errors import ModelError
from verides.kernel.model import Model

_PROBED_BLOCK = 2


def model_json(model: Model[Any]) -> dict[str, Any]:
    """The calendar and the statistics number the events and the averages as these lists do."""
    return {
        "name": model.name,
        "digest": lasting_digest(model),
        "events": [rule.name for rule in model.plan.rules],
        "averages": [average.name for average in model.plan.averages],
    }


def require_model(
    saved: Any, model: Model[Any], then: Mapping[str, str], now: Mapping[str, str] | None
) -> None:
    """`then` and `now` are the parameters that were set, which only help to say what differs."""
    own = model_json(model)
    if all(member(saved, key, type(own[key])) == own[key] for key in own if key != "name"):
        return
    is_alike = member(saved, "name", str) == model.name and saved["events"] == own["events"]
    if is_alike and now is not None and then != now:
        changes = (
            f"{name} was {then.get(name, 'the default')} and is now {now.get(name, 'the default')}"
            for name in {**then, **now}
            if then.get(name) != now.get(name)
        )
        raise ModelError(f"it was saved with other parameters: {'; '.join(changes)}")
    found = "; ".join(_differences(saved, own))
    found = found or "its code, its constants or its parameters have changed"
    were_set = ", ".join(f"{name}={text}" for name, text in then.items())
    hint = f". It was saved with {were_set}" if were_set and then != now else ""
    raise ModelError(f"it is a checkpoint of another model: {found}{hint}")


def _differences(saved: Any, own: Any) -> Iterator[str]:
    if saved["name"] != own["name"]:
        yield f"that was {saved['name']!r} and this is {own['name']!r}"
    for key in ("events", "averages"):
        for whose, one, other in (("that", saved, own), ("this", own, saved)):
            known = set(other[key])
            if only := [str(name) for name in one[key] if name not in known]:
                yield f"only {whose} one has the {key} {', '.join(some(only, 4))}"
        if saved[key] != own[key] and set(saved[key]) == set(own[key]):
            yield f"its {key} are in another order"


def probes(reach: Reach, labels: Collection[str]) -> dict[str, str]:
    """A hash of one block of each of these kinds of variate, wherever the model leads to it."""
    kinds = [streams.UNIFORM, streams.EXPONENTIAL, streams.NORMAL, *reach.variates]
    if not set(labels) <= {kind.label for kind in kinds} | {"turn"}:
        laws = (as_distribution(thing) for thing in reach.things.values())
        kinds += [law.variates for law in laws if law is not None and hasattr(law, "variates")]
    wanted = {kind.label: kind for kind in kinds if kind.label in labels}
    return {
        label: sha256(
            streams.block(0, 0, "probe", wanted[label], _PROBED_BLOCK).astype("<f8").tobytes()
        ).hexdigest()[:16]
        for label in sorted(wanted)
    }


def require_streams(saved: Mapping[str, str], reach: Reach, made_with: Mapping[str, str]) -> None:
    if changed := [label for label, hash in probes(reach, saved).items() if saved[label] != hash]:
        versions = " and ".join(f"{name} {version}" for name, version in made_with.items())
        raise ModelError(
            f"the random streams have changed: NumPy gives other {changed[0]} variates here, so "
            f"the run would not go on as it began. It was saved with {versions}"
        )
