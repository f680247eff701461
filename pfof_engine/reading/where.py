"""Row selections such as "mag <= 24.1 and z <= 1.4". They are parsed and walked, never run."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from pfof_engine.arrays import Bools
from pfof_engine.errors import InputError

MAX_LENGTH = 2000
MAX_NODES = 400

COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
FUNCTIONS: dict[str, np.ufunc] = {"abs": np.absolute, "log10": np.log10, "sqrt": np.sqrt}
TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`|(?<![\w.])([^\W\d]\w*)""")

# Three-valued logic, as in SQL: "and" is the minimum, "or" the maximum, "not" the negative.
FALSE, UNKNOWN, TRUE = np.int8(-1), np.int8(0), np.int8(1)


class Selection:
    """A parsed selection. A row is kept when it is true; a blank makes a comparison unknown."""

    def __init__(self, text: str, option: str = "--where") -> None:
        self.option = option
        self.names: list[str] = []
        """The roles and columns that it mentions."""
        if len(text) > MAX_LENGTH:
            raise self._refusal(f"it is over the limit of {MAX_LENGTH:,} characters")
        try:
            self._tree = ast.parse(TOKEN.sub(self._rename, text).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._refusal(f"cannot understand {text[:80]!r}") from None
        if sum(isinstance(node, ast.expr) for node in ast.walk(self._tree)) > MAX_NODES:
            raise self._refusal(f"it is over the limit of {MAX_NODES} terms")

    def __call__(self, columns: Mapping[str, np.ma.MaskedArray]) -> Bools:
        """Tell which rows are selected, given the values of `names`."""
        values = {f"_{n}": columns[name] for n, name in enumerate(self.names)}
        try:
            with np.errstate(all="ignore"):
                return self._truth(self._tree, values) == TRUE
        except (TypeError, OverflowError):
            raise self._refusal("it mixes text with numbers, or a number is too large") from None

    def _rename(self, token: re.Match[str]) -> str:
        """Number the names, so that a column may be called `class` or `RA (deg)`."""
        text, quoted, word = token.groups()
        if text or word in ("True", "False"):
            return token[0]
        if word and word.lower() in ("and", "or", "not", "in"):
            return word.lower()
        if word and token.string[token.end() :].lstrip().startswith("("):
            return word
        if (name := word or quoted) not in self.names:
            self.names.append(name)
        return f" _{self.names.index(name)} "

    def _truth(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        match node:
            case ast.BoolOp(op, parts):
                join = np.minimum if isinstance(op, ast.And) else np.maximum
                return reduce(join, (self._truth(part, values) for part in parts))
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                join = np.minimum if isinstance(op, ast.BitAnd) else np.maximum
                return join(self._truth(left, values), self._truth(right, values))
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return -self._truth(operand, values)
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.Tuple(e) | ast.List(e)]):
                tests = (self._compare(left, ast.Eq(), item, values) for item in e)
                found = reduce(np.maximum, tests, FALSE)
                return found if isinstance(op, ast.In) else -found
            case ast.Compare(left, ops, rights):
                steps = zip([left, *rights], ops, rights, strict=False)
                return reduce(np.minimum, (self._compare(*step, values) for step in steps))
            case ast.Name(name) if values[name].dtype == bool:
                return self._compare(node, ast.Eq(), ast.Constant(True), values)
        raise self._refusal("each part must be a comparison")

    def _compare(self, a: ast.expr, op: ast.cmpop, b: ast.expr, values: Mapping[str, Any]) -> Any:
        if type(op) not in COMPARISONS:
            raise self._refusal("that comparison is not supported")
        sides = [self._value(side, values) for side in (a, b)]
        if len({np.asarray(side).dtype.kind == "U" for side in sides}) > 1:
            raise TypeError
        # A bare Python number takes the column's precision, so 24.1 equals a float32 24.1.
        holds = COMPARISONS[type(op)](*(s.data if np.ma.isMA(s) else s for s in sides))
        blank = np.ma.getmask(sides[0]) | np.ma.getmask(sides[1])
        return np.where(blank, UNKNOWN, np.where(holds, TRUE, FALSE))

    def _value(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        match node:
            case ast.Constant(int() | float() | str() as value):
                return value
            case ast.Name(name):
                return values[name]
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return -value
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                sign = np.negative if isinstance(op, ast.USub) else np.positive
                return self._apply(sign, [operand], values)
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return self._apply(ARITHMETIC[type(op)], [left, right], values)
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return self._apply(FUNCTIONS[name], [argument], values)
        raise self._refusal("only columns, numbers, text, + - * / **, abs, log10 and sqrt work")

    def _apply(self, function: np.ufunc, nodes: list[ast.expr], values: Mapping[str, Any]) -> Any:
        """Calculate in floating point, where nothing wraps around or grows without bound."""
        arguments = [np.ma.asarray(self._value(node, values)) for node in nodes]
        if any(argument.dtype.kind not in "biuf" for argument in arguments):
            raise TypeError
        result = function(*(np.ma.filled(a.astype(float), np.nan) for a in arguments))
        return np.ma.array(result, mask=np.isnan(result))

    def _refusal(self, cause: str) -> InputError:
        example = 'mag <= 24.1 and (flag == 0 or type == "galaxy")'
        return InputError(f"{self.option}: {cause}. An example: {example}")
