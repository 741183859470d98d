"""Cuts a failing source down, a statement or a claim at a time."""

import ast


def shrunk(source, still_fails):
    place = 0
    while place < len(cuts := _cuts(source)):
        lines, (first, last) = source.splitlines(keepends=True), cuts[place]
        shorter = "".join(lines[: first - 1] + lines[last:])
        try:
            fails = still_fails(shorter)
        except Exception:  # What is left is no model.
            fails = False
        source, place = (shorter, place) if fails else (source, place + 1)
    return source


def _cuts(source):
    """Spans of lines, from the last up, so that a definition is tried after its uses."""
    spans = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Return):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
            spans.add((first, node.end_lineno))
        elif isinstance(node, ast.Dict | ast.List) and node.lineno < node.end_lineno:
            items = node.values if isinstance(node, ast.Dict) else node.elts
            spans |= {(item.lineno, item.end_lineno) for item in items}
    return sorted(spans, key=lambda span: (-span[1], span[0]))
