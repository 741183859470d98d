"""NumPy's float64, int64 and bool, and reading from arrays of them.

They are not Python's numbers: they wrap, and divide by zero with only a warning. Wherever that
would show, the reference kernel takes over.
"""

from __future__ import annotations

import enum
import operator
from collections.abc import Callable, Iterator
from typing import Any

from verides.compiler.prelude.hooks import boxed, by_case, content, give_up, numpy_kind, refuse

Boxed = Any
_ADVICE = "convert it outside the event, with float(...) or .tolist()"


def unboxed_number(value: Any) -> Any:
    return by_case(_unboxed, value)


def _unboxed(value: Any) -> Any:
    if type(value) in (bool, int, float):
        return _fitting(value)
    if type(value) not in (numpy_kind(False), numpy_kind(0), numpy_kind(0.0)):
        refuse("one of NumPy's numbers with this", _ADVICE)
    return content(value)


def _fitting(number: Any) -> Any:
    if type(number) is int and not -(2**63) <= number <= 2**63 - 1:
        give_up("an integer outgrows NumPy's 64 bits")
    return number


def boxed_number(number: Any) -> Any:
    return boxed(numpy_kind(number), _fitting(number))


def _operands(a: Any, b: Any) -> tuple[Any, Any]:
    x, y = unboxed_number(a), unboxed_number(b)
    return (float(x), float(y)) if isinstance(x, float) or isinstance(y, float) else (x, y)


def _arithmetic(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def method(a: Any, b: Any) -> Any:
        x, y = _operands(a, b)
        is_logical = operation is operator.and_ or operation is operator.or_
        if type(x) is bool and type(y) is bool and not is_logical:
            refuse("arithmetic between NumPy's bools", "convert one with int(...)")
        return boxed_number(operation(x, y))

    return method, lambda a, b: method(b, a)


def _division(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def checked(x: Any, y: Any) -> Any:
        if y == 0:
            give_up("NumPy divides by zero")
        return float(x) / float(y) if operation is operator.truediv else operation(x, y)

    return _arithmetic(checked)


def _comparison(test: Callable[[Any, Any], Any]) -> Any:
    def method(a: Any, b: Any) -> Any:
        is_label = b is None or (isinstance(b, (str, enum.Enum)) and not isinstance(b, int))
        if is_label and (test is operator.eq or test is operator.ne):
            if b is not None:
                refuse("comparing one of NumPy's numbers with this", _ADVICE)
            return test is operator.ne
        return boxed_number(test(*_operands(a, b)))

    return method


class Number:
    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __and__, __rand__ = _arithmetic(operator.and_)
    __or__, __ror__ = _arithmetic(operator.or_)
    __truediv__, __rtruediv__ = _division(operator.truediv)
    __floordiv__, __rfloordiv__ = _division(operator.floordiv)
    __mod__, __rmod__ = _division(operator.mod)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __bool__(self: Boxed) -> bool:
        return bool(content(self))

    def __neg__(self: Boxed) -> Any:
        if type(content(self)) is bool:
            raise TypeError("NumPy's bools have no negative")
        return boxed_number(-content(self))

    def __abs__(self: Boxed) -> Any:
        return self if type(content(self)) is bool else boxed_number(abs(content(self)))

    def item(self: Boxed) -> Any:
        return content(self)


def _part(array: Boxed, cells: Any) -> Any:
    return boxed(type(array), cells) if isinstance(cells, tuple) else cells


def _listed(cells: Any) -> Any:
    return [_listed(each) for each in cells] if isinstance(cells, tuple) else content(cells)


class Array:
    def __len__(self: Boxed) -> int:
        return len(content(self))

    def __getitem__(self: Boxed, index: Any) -> Any:
        cells = content(self)
        for position in index if isinstance(index, tuple) else (index,):
            whole: Any = int, numpy_kind(0)
            if isinstance(position, bool) or not isinstance(position, whole):
                refuse("this index into a NumPy array", "use ints, or convert it with .tolist()")
            if not isinstance(cells, tuple):
                raise IndexError("too many indices")
            cells = cells[position]
        return _part(self, cells)

    def __iter__(self: Boxed) -> Iterator[Any]:
        for cells in content(self):
            yield _part(self, cells)

    def __contains__(self: Boxed, item: Any) -> bool:
        refuse("`in` a NumPy array", _ADVICE)

    def __bool__(self: Boxed) -> bool:
        refuse("the truth of a NumPy array", "test its len(...)")

    def tolist(self: Boxed) -> Any:
        return _listed(content(self))

    @property
    def shape(self: Boxed) -> tuple[int, ...]:
        if len(self) == 0:
            give_up("the shape of an empty NumPy array")
        return (len(self), *self[0].shape) if isinstance(content(self)[0], tuple) else (len(self),)
