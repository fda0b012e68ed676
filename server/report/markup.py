"""The one way from text to HTML: Jinja macros, which escape everything that another macro did not make."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fedmoji.common import vocabulary
from fedmoji.server.report import wording

# Escaping leaves control characters alone, and with these a name could turn the text around it backwards.
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd")

_environment = Environment(
    loader=PackageLoader("fedmoji.server.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["span"] = wording.span
_environment.filters["emoji_name"] = vocabulary.name
_environment.tests["emoji"] = lambda text: text in vocabulary.INDEX


def macro(template: str, name: str, /, **arguments: Any) -> Markup:
    html = getattr(_environment.get_template(f"{template}.html").module, name)(**arguments)
    return Markup(str(html).translate(_CONTROLS))
