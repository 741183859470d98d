"""The search's place in the portfolio."""

from verides.checking.guided.searching import Search
from verides.checking.inquiry import Inquiry

METHOD = "solver-guided search"
_SECONDS = 1.0


class GuidedSearch:
    """Called with a depth, it searches for a slice of time that doubles with the depth."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._search: Search | None = None
        self._usable = True

    def __call__(self, depth: int) -> None:
        inquiry = self.inquiry
        if not (self._usable and inquiry.compiles):
            return
        inquiry.begin(METHOD)
        try:
            self._search = self._search or Search(inquiry)
            self._search.round(depth, _SECONDS * 2 ** min(depth, 3))
        except Exception as error:
            self._usable = False
            inquiry.give_up(error)
