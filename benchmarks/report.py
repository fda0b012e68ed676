"""The size of a run's report, the time to draw it, and the time in which it answers a search.

    python -m benchmarks.report RUN

It needs Chromium with chromedriver, and Firefox. A search is timed from the input to the laid-out list, and a card from
Enter to the laid-out card.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import fedmoji as fm
from tests.browser import chromium, firefox

QUERIES = ["love", "a", "f", "face with", "heart", "flag", "❤", "🙏🏽", "pizza", "happy birthday", "s", "qqq"]
TIMED = """
    const box = $(".search input");
    box.focus();
    const timed = (event) => {
        const start = performance.now();
        box.dispatchEvent(event);
        document.body.offsetHeight;
        return performance.now() - start;
    };
    box.value = arguments[0];
    const search = timed(new Event("input"));
    await new Promise(requestAnimationFrame);
    return [search, timed(new KeyboardEvent("keydown", {key: "Enter"}))]"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    result = fm.load(parser.parse_args().run)
    start = time.process_time()
    html = result.to_html().encode()
    print(f"{len(html) / 1e6:.2f} MB, drawn in {time.process_time() - start:.2f} CPU s; {len(result.charts())} charts")
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder, "report.html")).write_bytes(html)
        for started in (chromium, firefox):
            with started() as browser:
                browser.open(page)
                loaded = browser.run("return performance.getEntriesByType('navigation')[0].loadEventEnd")
                searches, cards = zip(*(browser.run(TIMED, query) for query in QUERIES), strict=True)
                print(
                    f"{browser.name}: loads in {loaded:.0f} ms; search {statistics.median(searches):.0f} ms median, "
                    f"{max(searches):.0f} ms at worst; card {max(cards):.0f} ms at worst"
                )


if __name__ == "__main__":
    main()
