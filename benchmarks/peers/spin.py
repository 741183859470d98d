"""SPIN's side of a net's row: the net in Promela, and a verifier built to count its states."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from .processes import Failed, Meter

OPTIONS = ("-O2", "-DBFS", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK")


def promela(net: Path, bound: int) -> str:
    """One process with an atomic step for each transition, so that its states are the markings."""
    root = ElementTree.parse(net).getroot()
    tokens = {
        place.get("id"): int(place.findtext("{*}initialMarking/{*}text", "0"))
        for place in root.iterfind(".//{*}place")
    }
    names = {place: f"p{index}" for index, place in enumerate(tokens)}
    arcs = {node.get("id"): (Counter(), Counter()) for node in root.iterfind(".//{*}transition")}
    for arc in root.iterfind(".//{*}arc"):
        source, target = arc.get("source"), arc.get("target")
        side, place = (arcs[target][0], source) if source in names else (arcs[source][1], target)
        side[names[place]] += int(arc.findtext("{*}inscription/{*}text", "1"))

    kind = "bit" if bound == 1 else "byte" if bound < 2**8 else "short" if bound < 2**15 else "int"
    lines = [f"{kind} {names[place]} = {count};" for place, count in tokens.items()]
    lines += ["active proctype net() {", "do"]
    for taken, given in arcs.values():
        guard = " && ".join(f"{place} >= {count}" for place, count in taken.items())
        changes = [f"{place} = {place} - {count}" for place, count in (taken - given).items()]
        changes += [f"{place} = {place} + {count}" for place, count in (given - taken).items()]
        lines += [f":: d_step {{ ({guard or 'true'}) -> {'; '.join(changes) or 'skip'} }}"]
    lines += ["od", "}"]
    # SPIN leaves out of the state what nothing reads. This process reads it, and is never started.
    if unread := set(names.values()).difference(*(taken for taken, _ in arcs.values())):
        lines += [f"proctype reader() {{ assert({' + '.join(sorted(unread))} >= 0) }}"]
    return "\n".join(lines) + "\n"


def count(meter: Meter, net: Path, bound: int, states: int) -> tuple[int, int]:
    """The states and edges. SPIN is told the bound and the size beforehand, at no charge."""
    (meter.folder / "net.pml").write_text(promela(net, bound))
    meter.run("spin", "-a", "net.pml")
    megabytes = int(2 * meter.most_bytes / 2**20)  # So that the meter stops it first.
    meter.run("gcc", *OPTIONS, f"-DMEMLIM={megabytes}", "-w", "-o", "pan", "pan.c")
    printed = meter.run("./pan", "-E", "-n", f"-w{states.bit_length()}")
    counts = re.search(r"(\S+) states, stored.*?(\S+) transitions", printed, re.DOTALL)
    if not counts or "Search not completed" in printed:
        raise Failed(f"no count: {printed[-400:]}")
    return int(float(counts[1])), int(float(counts[2])) - 1  # It counts a step to the first state.
