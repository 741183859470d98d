"""All that a proof may take for granted. Each proof lists those that apply to it."""

CLOSED = (
    "The run starts from the model's own initial state, and nothing outside it changes the state, "
    "the calendar or a global that the model reads."
)
LIMITS = "A run that meets a limit, such as the end of the clock or of memory, stops there."
LOOPS_END = "Every loop within one of the model's functions ends."
MODEST_DRAWS = "No draw from a distribution without bounds exceeds 2**128 (3e38) in size."
FINITE_RUNS = "A run has fewer than 2**64 events."
LUCK = (
    "Draws do not come out as no delay, or as under a quarter of their typical value, "
    "again and again without end, which has probability 0."
)
FAIR_CHOICES = (
    "Choices made at random do not stray from their weights without end, which has probability 0."
)


def long_bursts(limit: int) -> str:
    return (
        "Every instant ends, but its events are not counted: the kernel also stops a finite burst "
        f"of more than burst_limit ({limit:,}) new events, and calls it a violation."
    )
