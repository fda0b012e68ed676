"""A reader at work, in each browser, on a small cohort, a large one and one with three classes."""

import csv
import io
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from xml.etree import ElementTree

import pytest

import fedmoji as fm
from fedmoji.server.report.wording import at_most, hundredths, ranked, shown
from tests.browser import BROWSERS, Browser
from tests.server.report.conftest import HOSTILE, TITLE

UNFOLD = "$$('main details').forEach((each) => each.open = true)"
SPILLING = """return $$("figure, .tiles > div, .card")
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.innerText.slice(0, 40))"""
SEARCH = ".search input"


@dataclass(frozen=True)
class Opened:
    browser: Browser
    result: fm.Result

    @property
    def stats(self):
        return self.result["stats"]

    def found(self, query):
        self.browser.paste(SEARCH, query)
        return self.browser.run("return $$('.matches li .emoji').map((each) => each.textContent)")

    def card(self, query):
        self.browser.paste(SEARCH, query)
        self.browser.press("Enter")
        return self.browser.text(".card")

    def view(self, selector):
        return list(map(float, self.browser.run(f"return $('{selector}').getAttribute('viewBox')").split()))

    def mark(self, selector, text):
        """A selector for the first of these that holds the text."""
        self.browser.run(
            """$("[data-test]")?.removeAttribute("data-test");
            $$(arguments[0]).find((each) => each.textContent.includes(arguments[1])).dataset.test = 1""",
            selector,
            text,
        )
        return "[data-test]"


@pytest.fixture(scope="module")
def started():
    """Each browser starts once, in whatever order the tests come."""
    with ExitStack() as stack:
        yield cache(lambda start: stack.enter_context(start()))


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, started):
    return started(request.param)


@pytest.fixture(scope="module", params=["small_run", "whole_run", "hostile_run"], ids=["small", "large", "three"])
def result(request):
    return fm.load(request.getfixturevalue(request.param)).titled(TITLE if request.param == "hostile_run" else None)


def visit(browser, result, **setting):
    browser.open(result.folder / "report.html", **setting)
    yield Opened(browser, result)
    assert (browser.errors(), browser.requests()) == ([], [])


class TestWithMouseAndKeys:
    @pytest.fixture(scope="class")
    @staticmethod
    def loaded(browser, result):
        yield from visit(browser, result)

    @pytest.fixture
    def page(self, loaded):
        loaded.browser.run("$('.card').close(); document.activeElement.blur()")
        return loaded

    def test_the_top_says_who_was_studied(self, page):
        top = page.browser.text("header")
        synthetic = page.result.source == "synthetic"
        assert ("Synthetic: a program made up" in top, "count as real" in top) == (synthetic, not synthetic)
        assert ("from 2025-01-01 to 2025-12-31" if synthetic else "from 2024-01 to 2024-11") in top
        assert len(page.stats.class_share) == len(page.result.classes)
        assert all(shown(share) in top for share in page.stats.class_share.values())

    def test_search_takes_emoji_as_they_are_pasted_and_lists_words_best_first(self, page):
        pasted = {
            "❤": "❤️",
            "✌": "✌️",
            "⚽️": "⚽",
            " 🙏🏽": "🙏",
            "🫱🏻‍🫲🏿": "🤝",
            "🏳‍🌈": "🏳️‍🌈",
            "U+1F951": "🥑",
            "1⃣": "1️⃣",
        }
        assert {query: page.found(query) for query in pasted} == {query: [each] for query, each in pasted.items()}
        firsts = {"Avocado": "🥑", ":joy:": "😂", "cote d'ivoire": "🇨🇮", "sloven": "🇸🇮", "unicorns": "🦄"}
        assert {query: page.found(query)[0] for query in firsts} == firsts
        love = page.found("love")
        assert (love[0], "😍" in love, "🇸🇮" in love[:20]) == ("❤️", True, False)
        assert page.found("<b>qqq") == []
        assert "No emoji matches" in page.browser.text(".matches")

    def test_a_card_has_the_runs_figures_or_the_bound(self, page):
        stats = page.stats
        emoji, share = next(iter(ranked(stats.emoji_share["all"]).items()))
        card = page.card(emoji)
        for part in (*stats.emoji_share.values(), *stats.by_group.emoji_share.values()):
            assert (
                shown(part[emoji]) in card if part.get(emoji) else "Below the noise" in card or "Not measured" in card
            )
        assert all(each in card for each in (shown(share), "tell the classes", "Over time", "Companions", "keywords"))
        assert f"below the noise: at most {at_most(stats.unlisted_share_at_most['all'])}" in page.card("abacus")

    def test_an_emoji_in_the_text_opens_its_card_by_click_or_key(self, page):
        browser = page.browser
        first, second = browser.run("return $$('.findings .pick').slice(0, 2).map((each) => each.textContent)")
        browser.click(".findings .pick")
        assert browser.text(".card .head .emoji") == first
        browser.press("Escape", "Right", "Enter")
        assert browser.text(".card .head .emoji") == second

    def test_the_network_picks_out_links_and_hides_weak_ones(self, page):
        browser = page.browser
        if not page.stats.co_use:
            assert "Co-use networks Too few phones at this ε. About" in browser.text("#missing")
            return
        links = page.stats.co_use["all"].links
        own = [link for link in links if links[0].a in (link.a, link.b)]
        count = "return $('.network').querySelectorAll(arguments[0]).length"
        browser.paste("#co-use [type=search]", links[0].a)
        assert browser.run(count, "line.lit") == len(own)
        assert all(shown(link.pmi, hundredths) in browser.text(".picked") for link in own)

        whole = page.view(".network")
        browser.click("#co-use [data-zoom='2']")
        assert page.view(".network")[2] == pytest.approx(whole[2] / 2)
        browser.click("#co-use [data-zoom='0']")
        browser.click(page.mark(".network .emoji text", links[0].b))
        assert browser.text(".picked").startswith(links[0].b)

        least = browser.run("$('#co-use [type=range]').focus(); return +$('#co-use [type=range]').max")
        browser.press("End")
        assert browser.run(count, "line.weak") == sum(round(link.pmi.value, 3) < least for link in links)

    def test_the_map_leaves_the_wheel_to_the_page_and_answers_to_keys(self, page):
        browser, whole = page.browser, page.view(".map")
        page.card("avocado")
        browser.click(page.mark(".card button", "on the map"))
        assert browser.text("#map output") == "🥑 avocado"
        close = page.view(".map")
        assert close[2] < whole[2] / 2

        browser.centre(".map")
        top = browser.run("return scrollY")
        browser.wheel(".map", -100)
        browser.until(f"scrollY < {top}")
        assert page.view(".map") == close
        browser.wheel(".map", -100, control=True)
        browser.until(f"$('.map').viewBox.baseVal.width < {close[2] - 1}")

        before, (x, y) = page.view(".map"), browser.centre(".map")
        browser.drag([(x, y), (x + 20, y), (x + 40, y)])
        assert page.view(".map")[0] < before[0]
        browser.press("Left", "Enter")
        assert browser.text("#map output") == browser.text(".card .head").removesuffix(" ×") != "🥑 avocado"

    def test_a_table_sorts_by_its_numbers_and_saves_them(self, page):
        browser, shares = page.browser, ranked(page.stats.emoji_share["all"])
        fold = page.mark("#preference details", "The shares of")
        browser.click(f"{fold} summary")
        order = f"return $$('{fold} tbody tr').map((row) => row.cells[0].textContent)"
        for _ in range(2):
            browser.click(f"{fold} th:nth-child(2) button")
        values = [shares[emoji].value for emoji in browser.run(order)]
        assert values == pytest.approx(sorted(values), rel=1e-5)

        name, content = browser.download(f"{fold} [data-suffix=csv]")
        head, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
        assert name.startswith("preference-the-shares")
        assert {row[1]: float(row[head.index("all, low")]) for row in rows} == pytest.approx(
            {emoji: share.low for emoji, share in shares.items()}
        )
        assert {row[-1] for row in rows} == {page.result.remark}
        assert not [cell for cell in head if cell.startswith("=")]

    def test_everything_can_be_saved_and_a_chart_is_the_one_that_python_gives(self, page):
        browser = page.browser
        unsaved = """const offers = (selector, suffix) => $$(selector)
                .filter((each) => !each.closest(".exhibit")?.querySelector(`[data-suffix=${suffix}]`)).length;
            return [offers(".bars, .plot, .network, .map, .lists, .calendar", "svg"), offers("table", "csv")]"""
        assert browser.run(unsaved) == [0, 0]
        name, content = browser.download("#popularity [data-suffix=svg]")
        assert content.decode() == page.result.charts()[name.removesuffix(".svg")].to_svg()
        assert ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
        assert browser.download("#methods [data-suffix=txt]")[1].decode() == page.result.methods_text()

    def test_a_lines_values_are_read_by_key(self, page):
        browser = page.browser
        if not (week := page.stats.weekday):
            assert "Weekdays Too few phones" in browser.text("#missing")
            return
        chart = page.mark("#time figure", "By weekday")
        browser.run(f"$('{chart} .plot').focus()")
        browser.press("End", "Left")
        told = browser.text(f"{chart} .readout")
        assert told.startswith("Sat")
        assert all(f"{name}: {shown(days['Saturday'])}" in told for name, days in week.items() if name != "all")

    def test_names_stay_text(self, page):
        page.card("four leaf clover")
        assert page.browser.run("return [window.hacked ?? null, document.images.length]") == [None, 0]
        if page.result.source == "table":
            assert page.browser.text("h1") == TITLE
            for part in ("header", ".card"):
                assert all(name.replace("\u202e", "\ufffd") in page.browser.text(part) for name in HOSTILE)


class TestOnAPhone:
    @pytest.fixture(scope="class")
    @staticmethod
    def page(browser, result):
        yield from visit(browser, result, width=390, height=800, dark=True)

    def test_the_menu_and_the_search_stay_in_reach(self, page):
        browser = page.browser
        browser.centre("footer")
        assert browser.run("return $('.bar').getBoundingClientRect().top") == 0
        browser.click(".menu summary", by="touch")
        browser.until("$('.menu').open")
        browser.click(".menu [href='#cost']", by="touch")
        browser.until("$('.menu summary').innerText.includes('What it cost') && !$('.menu').open")
        assert 50 < browser.run("return $('#cost h2').getBoundingClientRect().top") < 200

        browser.paste(SEARCH, "black heart")
        browser.click(".matches li", by="touch")
        browser.until("$('.card').open")
        assert browser.run(SPILLING) == []
        assert "255, 255, 255" in browser.run("return getComputedStyle($('.card .emoji')).textShadow")
        browser.click(".card [aria-label=Close]", by="touch")
        browser.until("!$('.card').open")

    def test_the_network_can_be_read_and_values_answer_to_touch(self, page):
        browser = page.browser
        browser.click("#preference .pick", by="touch")
        browser.until("$('.card').open")
        browser.press("Escape")
        if page.stats.co_use:
            assert browser.run("return $('.network .emoji text').getBoundingClientRect().height") >= 16
            browser.click(".network .emoji text", by="touch")
            browser.until("$('.network line.lit')")
            browser.click("#time .plot", by="touch")
            browser.until("$('#time .readout').innerText.includes('%')")

    def test_two_fingers_zoom_the_map_and_one_is_left_to_the_page(self, page):
        browser, whole = page.browser, page.view(".map")
        x, y = browser.centre(".map")
        browser.drag(*([(x + side * reach, y) for reach in (20, 50, 80)] for side in (-1, 1)), by="touch")
        browser.until(f"$('.map').viewBox.baseVal.width < {whole[2] / 1.5}")
        assert browser.run("return getComputedStyle($('.map')).touchAction") == "pan-y"

    def test_it_fits_and_tables_keep_their_row_labels(self, page):
        browser = page.browser
        browser.run(UNFOLD)
        assert (browser.overflow(), browser.run(SPILLING)) == (0, [])
        moved = browser.run(
            """return $$(".scroll").filter((each) => each.scrollWidth > each.clientWidth).map((each) => {
                each.scrollLeft = 1000;
                const label = each.querySelector("tbody th");
                return Math.round(label.getBoundingClientRect().x - each.getBoundingClientRect().x)
            })"""
        )
        assert set(moved) == {0}


def test_the_exact_page_stands_alone_and_is_dark_on_a_dark_screen(browser, hostile_run):
    browser.open(hostile_run.with_name("run-exact") / "report.html", width=360, dark=True)
    browser.run(UNFOLD)
    assert (browser.errors(), browser.requests(), browser.overflow(), browser.run(SPILLING)) == ([], [], 0, [])
    assert int(browser.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")) < 50


def test_the_policy_stops_a_script_that_got_in(browser, small_run, tmp_path):
    page = tmp_path / "tampered.html"
    html = (small_run / "report.html").read_text("utf-8")
    page.write_text(html.replace("<main>", "<main><script>window.hacked = 1</script>"), "utf-8")
    browser.open(page, dark=True, media="print")
    assert browser.run("return window.hacked") is None
    assert "Content Security Policy" in " ".join(browser.errors())
    if browser.name == "chromium":
        assert browser.run("return getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
