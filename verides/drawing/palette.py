"""Colours that print well: each line colour is dark enough for text, and each wash is pale."""

INK, SOFT, RULE, PAPER = "#1c2127", "#505a66", "#c9ced4", "#ffffff"
_TONES = (
    ("#1d5a96", "#e4eef8"),
    ("#a84b00", "#fdeedd"),
    ("#17693f", "#e4f3ea"),
    ("#8a3a86", "#f6e9f5"),
    ("#b02a21", "#fcebe8"),
    ("#0b6b75", "#e0f3f4"),
    ("#6f5c00", "#f7f2d6"),
    ("#4d49a8", "#ebeafa"),
)


def colours(tone: int | None) -> tuple[str, str]:
    """Of the line and of the fill."""
    return (INK, PAPER) if tone is None else _TONES[tone % len(_TONES)]
