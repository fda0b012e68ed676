"""Code that is not fedmoji's own: a user's function, or a module that is more than standard layers.

It never travels. A plan names it, and a node runs what its owner installed and allowed under that name.
"""

import hashlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fedmoji.common.errors import UserError

Code = Mapping[str, Callable[..., Any]]  # by `name_of`


def name_of(code: Callable[..., Any]) -> str:
    """As MODULE:NAME. A torch module's name ends in a digest of its build, which two of one class may differ in."""
    defined = code if hasattr(code, "__qualname__") else type(code)
    name = f"{defined.__module__}:{defined.__qualname__}"[-180:]
    return f"{name}#{_build(code)}" if hasattr(code, "named_modules") else name


def named(pieces: Iterable[Callable[..., Any]]) -> Code:
    """Different pieces of one name, such as two lambdas, are numbered."""
    code: dict[str, Callable[..., Any]] = {}
    for piece in {id(piece): piece for piece in pieces}.values():
        name = name_of(piece)
        shared = name in code and not hasattr(piece, "named_modules")
        code[f"{name} {len(code) + 1}" if shared else name] = piece
    return code


def name_in(code: Code, piece: Callable[..., Any]) -> str:
    return next((name for name, known in code.items() if known is piece), None) or name_of(piece)


def require_installable(code: Code) -> None:
    for name, piece in code.items():
        if name.startswith("__main__:") or not (hasattr(piece, "named_modules") or _found(name) is piece):
            raise UserError(
                f"{name}: a real node runs only code that its owner has installed, and this cannot be imported; "
                "define it with `def` or `class` at the top of a module of its own"
            )


def allowed(names: Iterable[str]) -> Code:
    """Imports what a node's owner allows. A class is called with no arguments, for its instance."""
    pieces = []
    for name in names:
        try:
            piece = pkgutil.resolve_name(name)
            pieces.append(piece() if isinstance(piece, type) else piece)
        except Exception as error:
            raise UserError(f"`allow={name}`: cannot load this ({error}); install it, and give MODULE:NAME") from None
        if not callable(pieces[-1]):
            raise UserError(f"`allow={name}`: this is neither a function nor a torch module; give MODULE:NAME")
    return named(pieces)


def _found(name: str) -> object:
    try:
        return pkgutil.resolve_name(name)
    except (ValueError, ImportError, AttributeError):
        return None


def _build(module: Any) -> str:
    def plain(part: Any) -> dict[str, Any]:
        numbers = {name: value for name, value in vars(part).items() if isinstance(value, int | float | str)}
        return {name: value for name, value in sorted(numbers.items()) if name != "training" and name[0] != "_"}

    parts = [(name, type(part).__qualname__, plain(part)) for name, part in module.named_modules()]
    shapes = [(name, tuple(values.shape)) for name, values in (*module.named_parameters(), *module.named_buffers())]
    return hashlib.sha256(repr((parts, shapes)).encode()).hexdigest()[:12]
