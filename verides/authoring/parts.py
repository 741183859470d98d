"""The base of a description's named parts."""

from __future__ import annotations

from attrs import field, frozen

from verides.authoring.mistakes import here, vet_name, written_at


@frozen(eq=False)
class Part:
    """It vets itself where it is written."""

    name: str
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        with written_at(self.place):
            vet_name(self.name, f"each {self.kind}")
            self._vet()

    @property
    def kind(self) -> str:
        """What messages call one."""
        return type(self).__name__.lower()

    def _vet(self) -> None:
        raise NotImplementedError
