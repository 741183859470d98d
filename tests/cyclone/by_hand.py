"""CYCLONE's two phases as a plain loop, and networks in the form of the reference traces."""

from collections import Counter as Tally
from itertools import cycle

import verides as vd
from verides.cyclone import Combi, Con, Counter, Cyclone, Normal, Queue


def built(network, **keywords):
    def element(row):
        name, common = row["name"], {"number": row["id"], "to": row.get("to", ())}
        law = vd.Sequence(values=row.get("durations", [0]), repeat=True)
        match row["type"]:
            case "QUEUE":
                return Queue(name, row["units"], gen=row.get("gen", 1), **common)
            case "COMBI":
                return Combi(name, law, needs=row["from"], **common)
            case "NORMAL":
                return Normal(name, law, **common)
            case "FUNCTION":
                return Con(name, row["con"], **common)
        return Counter(name, row.get("quantity", 1), **common)

    return Cyclone([element(row) for row in network], **keywords)


def simulated(network, until):
    """The event list as (activity, tnow, end), and the entries in the order that they ended."""
    rows = {row["id"]: row for row in sorted(network, key=lambda row: row["id"])}
    units = Tally({number: row.get("units", 0) for number, row in rows.items()})
    times = {number: cycle(row.get("durations", ())) for number, row in rows.items()}
    entries, ended, reached, now = [], [], [], 0

    def send(source):
        passing = [source]
        while passing:
            for number in rows[passing.pop(0)].get("to", ()):
                row = rows[number]
                units[number] += row.get("gen", 1)
                if row["type"] == "NORMAL":
                    reached.append(number)
                elif row["type"] != "QUEUE" and units[number] == row.get("con", 1):
                    units[number] = 0
                    passing.append(number)

    def start(number):
        entries.append((number, now, now + next(times[number])))

    while True:
        while reached:
            start(reached.pop(0))
        for number, row in rows.items():
            while row["type"] == "COMBI" and all(units[queue] for queue in row["from"]):
                units.subtract(row["from"])
                start(number)
        pending = [k for k in range(len(entries)) if k + 1 not in ended]
        now = min((entries[k][2] for k in pending), default=until + 1)
        if now > until:
            return entries, ended
        for k in pending:
            if entries[k][2] == now:
                ended.append(k + 1)
                send(entries[k][0])


def generated(random):
    """Crews that compete for two pools, with ties, zero durations, GEN and CON."""
    network = [{"id": pool, "type": "QUEUE", "units": random.randint(1, 2)} for pool in (1, 2)]
    numbers = random.sample(range(3, 40), 18)

    def times(least):
        return [random.randint(least, 3) for _ in range(random.randint(1, 3))]

    for at in range(0, 18, 6):
        home, first, con, move, middle, second = numbers[at : at + 6]
        n, least = random.randint(1, 3), random.randint(0, 1)
        one, other = (random.sample([1, 2], random.randint(0, 2)) for _ in range(2))
        network += [
            {"id": home, "type": "QUEUE", "units": n * random.randint(1, 2), "gen": n},
            {"id": first, "type": "COMBI", "from": [home, *one], "to": [con, *one]},
            {"id": con, "type": "FUNCTION", "con": n, "to": [move]},
            {"id": move, "type": "NORMAL", "to": [middle], "durations": times(least)},
            {"id": middle, "type": "QUEUE", "units": 0},
            {"id": second, "type": "COMBI", "from": [middle, *other], "to": [home, *other]},
        ]
        network[-5]["durations"], network[-1]["durations"] = times(least), times(1)
    used = {queue for row in network for queue in row.get("from", ())}
    kept = (row for row in network if row["id"] > 2 or row["id"] in used)
    return [row | {"name": f"n{row['id']}"} for row in kept]
