"""Small changes to the events of a spec: their bodies, their guards, and the helpers they call."""

import ast
import inspect

_COMPARISONS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    **{ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.Is: (ast.IsNot,), ast.IsNot: (ast.Is,)},
    **{ast.In: (ast.NotIn,), ast.NotIn: (ast.In,)},
}
_SIGNS = {ast.Add: ast.Sub, ast.Sub: ast.Add}


def mutants(source, model):
    """Each different mutant as (operator, line, source). `model` is what the source builds."""
    tree = ast.parse(source)
    seen = {ast.unparse(tree)}
    for node in _code_of_events(tree, model):
        for operator, holder, field, value in list(_edits(node)):
            original = getattr(holder, field)
            setattr(holder, field, value)
            text = ast.unparse(tree)
            setattr(holder, field, original)
            if text not in seen:
                seen.add(text)
                yield operator, node.lineno, text + "\n"


def _edits(node):
    """Each as (operator, a node, its field, the field's new value)."""
    match node:
        case ast.Compare(ops=ops):
            for place, old in enumerate(ops):
                for new in _COMPARISONS[type(old)]:
                    yield "flip a comparison", node, "ops", [*ops[:place], new(), *ops[place + 1 :]]
        case ast.List(elts=items, ctx=ast.Load()):
            for place in range(len(items)):
                yield "drop an effect", node, "elts", items[:place] + items[place + 1 :]
        case ast.Expr(value=ast.Call()):
            yield "drop an effect", node, "value", ast.Constant(None)
        case ast.Call(func=ast.Name(id="evolve"), keywords=fields):
            for place in range(len(fields)):
                yield "drop an update", node, "keywords", fields[:place] + fields[place + 1 :]
        case ast.Constant(value=bool(value)):
            yield "negate a test", node, "value", not value
        case ast.Constant(value=int(value)):
            yield from (("off by one", node, "value", value + step) for step in (1, -1))
        case ast.BinOp(op=sign) | ast.AugAssign(op=sign) if type(sign) in _SIGNS:
            yield "swap a sign", node, "op", _SIGNS[type(sign)]()
        case ast.BoolOp(op=word):
            yield "swap and/or", node, "op", ast.Or() if isinstance(word, ast.And) else ast.And()
        case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test):
            yield "negate a test", node, "test", ast.UnaryOp(ast.Not(), test)


def _code_of_events(tree, model):
    """Their contracts are left out: those say what is right."""
    rules = model.plan.rules
    roots = [rule.function for rule in rules] + [rule.when.guard for rule in rules if rule.when]
    codes = [inspect.unwrap(getattr(root, "func", root)).__code__ for root in roots]
    names = {code.co_name for code in codes}
    lambdas = {code.co_firstlineno for code in codes if code.co_name == "<lambda>"}
    waiting = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda)]
    while reached := [
        each
        for each in waiting
        if (each.lineno in lambdas if isinstance(each, ast.Lambda) else each.name in names)
    ]:
        for function in reached:
            waiting.remove(function)
            body = function.body if isinstance(function.body, list) else [function.body]
            for node in (node for part in body for node in ast.walk(part)):
                if isinstance(node, ast.Call):
                    names.add(getattr(node.func, "id", getattr(node.func, "attr", "")))
                yield node
