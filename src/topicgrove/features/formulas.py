"""Parse a formula such as `party + bs(year, df=5)`, and refuse all that could run other code.

Formulaic evaluates a term as Python, so each is first held against a short list of what it may be.
"""

import ast
import re
from typing import Any

from topicgrove.errors import InputError

FUNCTIONS = ("bs", "cr", "poly", "C", "I", "log", "exp", "center", "scale")
_SIZED = ("bs", "cr", "poly")
_LONGEST, _MOST_PRODUCTS, _MOST_DEGREES = 1000, 6, 50
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_QUOTED = re.compile("`([^`]*)`")
_POWER = r"(?:\*\*|\^)\s*"
_LARGE_POWER = re.compile(rf"{_POWER}(?!\s|[123](?![\w.]))|{_POWER}\d[\s)]*{_POWER}")


def parse_formula(text: Any) -> tuple[Any, list[list[list[str]]]]:
    """Return formulaic's formula and, for each factor of each term, the columns that it reads."""
    from formulaic import Formula, SimpleFormula

    if not isinstance(text, str) or not 0 < len(text.strip()) <= _LONGEST:
        raise InputError(
            f"The formula is {text!r:.60}. Give a text of at most {_LONGEST:,} characters, such as "
            '"party + bs(year, df=5)".'
        )
    bare = _QUOTED.sub("x", own := text.strip().removeprefix("~"))
    if _LARGE_POWER.search(bare):
        raise _refusal(text, "a power may be 3 at most")
    if len(re.findall(r"\*+|\^", bare)) > _MOST_PRODUCTS:
        raise _refusal(text, f"it may have {_MOST_PRODUCTS} products and powers at most")
    if "~" in bare:
        raise _refusal(text, "the topics are its left side, so give only what follows the ~")
    try:
        formula = Formula(own)
    except Exception as error:  # Formulaic lets Python's own errors through.
        raise _refusal(text, str(error).partition("\n")[0].rstrip(".")) from None
    if not isinstance(formula, SimpleFormula):
        raise _refusal(text, "it has several parts")
    return formula, [[_columns(text, factor) for factor in term.factors] for term in formula]


def _columns(text: str, factor: Any) -> list[str]:
    if (kind := factor.eval_method.value) != "python":
        return [factor.expr] if kind == "lookup" else []
    quoted, found = _QUOTED.findall(factor.expr), list[str]()
    stand_ins = {f"_quoted_{quoted.index(name)}": name for name in quoted}

    def check(node: ast.expr) -> None:
        match node:
            case ast.Name(id=name):
                found.append(stand_ins.get(name, name))
            case ast.Constant(value=int() | float()):
                pass
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                check(operand)
            case ast.BinOp(left=left, op=ast.Pow(), right=ast.Constant(value=int())):
                check(left)
            case ast.BinOp(left=left, op=op, right=right) if isinstance(op, _ARITHMETIC):
                check(left)
                check(right)
            case ast.Call(func=ast.Name(id=name), args=[first, *rest]) if name in FUNCTIONS:
                check(first)
                for setting in (*rest, *(each.value for each in node.keywords)):
                    _check_setting(text, name, setting)
            case _:
                raise _refusal(
                    text,
                    f"{ast.unparse(node)} is not allowed. A term may have columns, numbers, "
                    f"arithmetic, and the functions {', '.join(FUNCTIONS)}",
                )

    if any(set(each) & set("'\"\\") for each in quoted):  # They could hide code from this check.
        raise _refusal(text, "inside a function, a name in backticks may hold no quotes")
    try:
        code = _QUOTED.sub(lambda name: f"_quoted_{quoted.index(name[1])}", factor.expr)
        check(ast.parse(code, mode="eval").body)
    except SyntaxError as error:
        raise _refusal(text, error.msg) from None
    return found


def _check_setting(text: str, function: str, node: ast.expr) -> None:
    """A function's further arguments are plain values, or `Treatment` with a reference level."""
    parts = [node]
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "Treatment":
        parts = [*node.args, *(each.value for each in node.keywords)]
    try:
        values = list(map(ast.literal_eval, parts))
    except (ValueError, TypeError):
        raise _refusal(text, f"{ast.unparse(node)} is no plain value") from None
    if function in _SIZED and any(isinstance(v, int) and v > _MOST_DEGREES for v in values):
        raise _refusal(text, f"{function} may have {_MOST_DEGREES} degrees of freedom at most")


def _refusal(text: str, reason: str) -> InputError:
    return InputError(f"Cannot use the formula {text!r:.200}: {reason}.")
