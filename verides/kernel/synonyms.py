"""What other tools and textbooks call things, so that a refusal can give the word used here."""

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
