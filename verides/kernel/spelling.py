"""Which known word was meant: one spelt much alike, or ours for what other tools call it."""

import difflib
from collections.abc import Iterable

_OURS = {
    "units": "capacity servers count number size amount quantity n",
    "servers": "capacity units count number c",
    "room": "queue_capacity queue_size queue_limit max_queue buffer",
    "order": "discipline queue_discipline policy rule",
    "pool": "resource resources server servers",
    "stock": "container store buffer inventory",
    "source": "entity entities arrival arrivals generator create",
    "then": "steps process route do",
    "seize": "request acquire get take",
    "release": "free put give",
    "take": "get request seize use remove withdraw consume",
    "put": "add give release fill",
    "delay": "timeout hold wait time duration",
    "use": "process serve service",
    "leave": "exit dispose depart sink",
    "time": "duration delay service service_time",
    "duration": "time delay",
    "service": "rate service_rate service_time time duration",
    "patience": "timeout max_wait renege",
    "gap": "interarrival interarrival_time iat interval every mtbf mttf uptime",
    "rate": "arrival_rate lam lambda",
    "arrivals": "arrival_rate",
    "limit": "count number max_arrivals",
    "repair": "mttr downtime",
    "fails": "failure breakdown breakdowns mtbf",
    "level": "init initial",
    "waiting": "queue queue_length queued",
    "busy": "count users in_use used",
    "tokens": "marking init initial",
    "inputs": "from pre consumes",
    "outputs": "to post produces",
    "reps": "replications runs",
    "until": "duration horizon length run_length end",
}


def synonyms(word: str) -> list[str]:
    return [ours for ours, theirs in _OURS.items() if word.lower() in theirs.split()]


def hint(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, if one is near in spelling or sense."""
    folded = {each.lower(): each for each in known}
    close = (
        difflib.get_close_matches(word.lower(), folded, n=1, cutoff=0.87)
        or [ours for ours in synonyms(word) if ours in folded]
        or difflib.get_close_matches(word.lower(), folded, n=1)
    )
    return f" Did you mean `{folded[close[0]]}`?" if close else ""
