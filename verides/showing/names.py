"""What events are called, for people."""

from verides.kernel.plan import Rule


def rule_names(rule: Rule) -> list[str]:
    """A notation may make one rule of many events, and name each."""
    members = getattr(rule.function, "__members__", ())
    return [rule.called((member,))[0] for member in range(len(members))] or [rule.name]
