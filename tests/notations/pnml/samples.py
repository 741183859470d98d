"""Small PNML files, and nets in a form that can be compared."""

from pathlib import Path

import pytest

import verides as vd
from verides.nets import Activity

SHARED = Path(__file__).parents[4] / "shared" / "nets"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="../shared/nets is not here")
P = '<place id="p"><initialMarking><text>3</text></initialMarking></place>\n'
PQ = P + '<place id="q"/>\n'
T = '<transition id="t"/>\n'


def document(body, net='id="n"', before=""):
    return f"<pnml>{before}\n<net {net}>\n{body}</net></pnml>"


def arc(source, target, inside="", attributes=""):
    ends = f'id="{source}-{target}" source="{source}" target="{target}"'
    return f"<arc {ends} {attributes}>{inside}</arc>\n"


def value(tag, text):
    return f"<{tag}><value>{text}</value></{tag}>"


def text(tag, words):
    return f"<{tag}><text>{words}</text></{tag}>"


def loaded(folder, content, **parameters):
    path = folder / "net.pnml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return vd.load(path, **parameters)


def described(net):
    """A function stands for its value at the first marking."""
    first = net.lowered().initial

    def seen(setting):
        return ("function", setting(first)) if callable(setting) else setting

    def arcs(weights):
        return {place: seen(weight) for place, weight in weights.items() if weight != 0}

    def mover(node):
        keys = ("guard", "priority", "weight", "servers", "rate", "delay", "memory", "duration")
        keys += ("resets", "late")
        found = {key: seen(getattr(node, key, None)) for key in keys}
        found |= {key: arcs(getattr(node, key)) for key in ("inputs", "outputs", "inhibitors")}
        if isinstance(node, Activity):
            found |= {"eager": node.eager, "ways": [(b.chance, b.outputs) for b in node.branches]}
        return node.name, node.title, node.position, found

    places = [(p.name, p.title, p.position, p.tokens, p.capacity) for p in net.places]
    whole = (net.name, dict(net.settings), net.may_deadlock, list(net.at_end), net.automatic)
    return whole, places, [mover(node) for node in net.transitions]
