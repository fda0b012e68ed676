"""The one way from text to HTML: Jinja macros, which escape everything that another macro did not make."""

import json
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fedmoji.common import vocabulary
from fedmoji.server.report import wording

# Escaping leaves these alone. XML allows none of the first, and with the others a name could turn text backwards.
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")

_environment = Environment(
    loader=PackageLoader("fedmoji.server.report"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals |= {"span": wording.span, "shown": wording.shown}
_environment.filters["emoji_name"] = vocabulary.name
_environment.tests["emoji"] = lambda text: text in vocabulary.INDEX


def macro(template: str, name: str, /, **arguments: Any) -> Markup:
    return Markup(harmless(str(getattr(_environment.get_template(f"{template}.html").module, name)(**arguments))))


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def as_data(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
