"""The one expression language. Text is parsed against a whitelist, and is never run as Python."""

from verides.notations.expressions.parsing import constant, parse
from verides.notations.expressions.terms import ExpressionError, Term, known, varying
from verides.notations.expressions.vocabulary import Vocabulary

__all__ = ["ExpressionError", "Term", "Vocabulary", "constant", "known", "parse", "varying"]
