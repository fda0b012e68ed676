"""A page as its reader gets it, by the standard library's parser."""

from html.parser import HTMLParser

from fedmoji.server.estimates import Estimate


class Reading(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self._words, self._part = [], {"top": []}, "top"
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("section", "footer"):
            self._part = dict(attributes).get("id", tag)

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self._words.setdefault(self._part, []).append(data)

    @property
    def parts(self):
        return list(self._words)

    def text(self, part=None):
        """Of "top", of a section, or of everything but the map."""
        parts = [part] if part else [each for each in self._words if each != "map"]
        return " ".join(" ".join(data for each in parts for data in self._words[each]).split())

    def all(self, tag, **wanted):
        wanted = {name.rstrip("_"): value for name, value in wanted.items()}
        return [found for name, found in self.elements if name == tag and wanted.items() <= found.items()]


def about(value, reach=0.01):
    return Estimate(value, value - reach, value + reach)
