"""Diagrams as DOT, in the nearest shapes that Graphviz has. Nothing is laid out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from verides.display.words import printable
from verides.drawing.curves import shortened
from verides.drawing.diagram import Diagram, Edge, Node, Shape
from verides.drawing.layout import at_own_positions
from verides.drawing.lettering import DETAIL
from verides.drawing.palette import SOFT, colours
from verides.drawing.shapes import SYMBOLS
from verides.drawing.symbols import pair

_SHAPES: Mapping[Shape, str] = {
    **dict.fromkeys(("box", "bar", "slab", "block", "pill"), "box"),
    **dict.fromkeys(("circle", "q", "delay"), "circle"),
    **dict.fromkeys(("oval", "ring"), "ellipse"),
    "diamond": "diamond",
    "combi": "note",
    "drum": "cylinder",
    "text": "plain",
    "counter": "Mcircle",
    "station": "cds",
}
_TIPS = {"arrow": "normal", "circle": "odot", "none": "none"}
_PIECE = 2000
"""In characters. Some versions of Graphviz read no quoted string beyond 16 kB."""


def to_dot(pages: Sequence[Diagram]) -> str:
    """A digraph for each page."""
    return "".join(f"{line}\n" for page in pages for line in _graph(page))


def _graph(page: Diagram) -> Iterator[str]:
    own = page if page.is_laid_out else at_own_positions(page)
    numbers = {node.key: number for number, node in enumerate(page.nodes)}
    ranks = f"rankdir={'TB' if page.downward else 'LR'}; nodesep=0.6; ranksep=0.8;"
    yield "digraph {"
    yield f"  label={_quoted([page.title, *page.notes])}; labelloc=t; fontname=Helvetica;"
    yield "  layout=nop2;" if own else f"  {ranks}"  # nop2 keeps the positions that it is given.
    yield f"  node [fontname=Helvetica, fontsize={DETAIL}];"
    yield f"  edge [fontname=Helvetica, fontsize={DETAIL}];"
    for number, node in enumerate((own or page).nodes):
        settings = list(_node(node))
        if own and node.position is not None:
            settings.append(f'pos="{pair(node.position.conjugate())}"')
        yield f"  n{number} [{', '.join(settings)}];"
    for edge in page.edges:
        yield f"  n{numbers[edge.tail]} -> n{numbers[edge.head]} [{', '.join(_edge(edge))}];"
    yield "}"


def _node(node: Node) -> Iterator[str]:
    stroke, fill = colours(node.tone)
    yield f"shape={_SHAPES[node.shape]}"
    if node.shape in SYMBOLS:
        tokens = "●" * node.tokens if node.tokens < 3 else str(node.tokens)
        yield f"label={_quoted([tokens or node.mark])}"
        yield f"xlabel={_quoted([node.title, *node.details])}"
    else:
        yield f"label={_quoted([node.title, *node.details, node.mark])}"
    if size := node.size or SYMBOLS.get(node.shape):
        yield f"fixedsize=true, width={size.real / 72:.2f}, height={size.imag / 72:.2f}"
    if node.shape == "ring":
        yield "peripheries=2"
    if node.shape != "text":
        yield 'style="filled,rounded"' if node.shape == "pill" else "style=filled"
        yield f'color="{stroke}", fillcolor="{stroke if node.shape == "bar" else fill}"'


def _edge(edge: Edge) -> Iterator[str]:
    if edge.label or edge.is_conditional:
        yield f"label={_quoted(['∿' * edge.is_conditional, *edge.label])}"
    if edge.line != "solid":
        yield f"style={edge.line}"
    if edge.tip != "arrow":
        yield f"arrowhead={_TIPS[edge.tip]}"
    if edge.route:
        points = (edge.route[-1], *shortened(edge.route, 10))
        yield f'pos="e,{" ".join(pair(point.conjugate()) for point in points)}"'
    if edge.rank != "forward":
        yield "constraint=false"
    yield f'color="{SOFT if edge.tone is None else colours(edge.tone)[0]}"'


def _quoted(lines: Iterable[str]) -> str:
    """Graphviz reads backslashes and HTML entities even within quotes."""
    text = "\n".join(printable(line) for line in lines if line)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
    pieces = (text[at : at + _PIECE] for at in range(0, len(text) or 1, _PIECE))
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)
