"""The few things that the prelude asks of the compiler itself. They are never run."""

from typing import Any, NoReturn


def compute(name: str, *args: Any) -> Any:
    """One of the IR's operations."""
    raise NotImplementedError


def give_up(reason: str) -> NoReturn:
    """Leave what happens here to the reference kernel."""
    raise NotImplementedError


def content(container: Any) -> Any:
    """The items of a list or a set, the pairs of a dict, or what was `boxed`."""
    raise NotImplementedError


def become(container: Any, items: tuple[Any, ...]) -> None:
    """Replace the content of a list, a set or a dict."""
    raise NotImplementedError


def same(a: Any, b: Any) -> bool:
    """How containers compare their items: `a is b or a == b`."""
    raise NotImplementedError


def blur() -> None:
    """Count a delay that is too short for the resolution."""
    raise NotImplementedError


def boxed(kind: type, held: Any) -> Any:
    """A set, a deque, a Counter, a view or one of NumPy's values, with this as its `content`."""
    raise NotImplementedError


def default_factory(mapping: Any) -> Any:
    """What a defaultdict was made with."""
    raise NotImplementedError


def hashable(key: Any) -> Any:
    """The key, once it is sure that it can be one."""
    raise NotImplementedError


def ordinals(a: Any, b: Any) -> tuple[int, int]:
    """Where two items of unlike kinds, or two atoms, come in a sorted set."""
    raise NotImplementedError


def need_one_spelling(a: tuple[Any, ...], b: tuple[Any, ...]) -> None:
    """Refuse items that can be equal without being the same, as 1 and 1.0 are."""
    raise NotImplementedError


def is_fixed(value: Any) -> bool:
    """Whether it is known during compilation."""
    raise NotImplementedError


def by_case(function: Any, value: Any) -> Any:
    """`function(value)`, compiled once for each type that the value may have."""
    raise NotImplementedError


def is_plain_number(value: Any) -> bool:
    """Whether its class is bool, int or float, and no subclass."""
    raise NotImplementedError


def numpy_kind(number: Any) -> type:
    """NumPy's class for a bool, an int or a float."""
    raise NotImplementedError


def refuse(what: str, instead: str) -> NoReturn:
    """Decline to compile this."""
    raise NotImplementedError


def has_known_keys(mapping: Any, key: Any) -> bool:
    """Whether the three hooks below can look for this key in this dict."""
    raise NotImplementedError


def is_known_key(mapping: Any, key: Any) -> bool:
    raise NotImplementedError


def value_of_known_key(mapping: Any, key: Any) -> Any:
    raise NotImplementedError


def with_known_key_set(mapping: Any, key: Any, value: Any) -> Any:
    """The dict's pairs, with this value for a key that is there."""
    raise NotImplementedError
