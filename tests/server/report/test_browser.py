import pytest

from tests.server.report.conftest import HOSTILE

VIEW = "const box = document.querySelector('.map').viewBox.baseVal; return [box.x, box.y, box.width]"
SHOWN = "return document.querySelectorAll('.map text:not(.covered)').length"
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
SPILLING = """return [...document.querySelectorAll("figure, .tiles > div")]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.innerText.slice(0, 40))"""


@pytest.fixture(params=["whole_run", "hostile_run"])
def pages(request):
    folder = request.getfixturevalue(request.param)
    return [folder / "report.html", folder.with_name("run-exact") / "report.html"]


def test_a_page_loads_nothing_logs_nothing_and_fits_a_phone(browser, pages):
    for page in pages:
        browser.open(page, width=360, dark=True)
        browser.run(UNFOLD)
        assert browser.requests() == [page.as_uri()]
        assert browser.errors() == []
        assert browser.overflow() == 0
        assert browser.run(SPILLING) == []


def test_hostile_names_stay_text(browser, hostile_run):
    browser.open(hostile_run / "report.html")
    assert browser.run("return [window.hacked, document.images.length, document.scripts.length]") == [None, 0, 1]
    text = browser.text("main")
    assert all(name.replace("\u202e", "\ufffd") in text for name in HOSTILE)
    assert "\u202e" not in text
    assert "<b>label</b>" in browser.text("header")


def test_the_policy_stops_a_script_that_got_in(browser, whole_run, tmp_path):
    page = tmp_path / "tampered.html"
    html = (whole_run / "report.html").read_text("utf-8")
    page.write_text(html.replace("<main>", "<main><script>window.hacked = 1</script>"), "utf-8")
    browser.open(page)
    assert browser.run("return window.hacked") is None
    assert "Content Security Policy" in browser.errors()[0]


def test_dark_on_a_dark_screen_and_light_in_print(browser, whole_run):
    def brightness(**setting):
        browser.open(whole_run.with_name("run-exact") / "report.html", **setting)
        return int(browser.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))

    assert brightness(dark=True) < 50
    assert brightness() > 200
    assert brightness(dark=True, media="print") == 255


def test_the_map_zooms_pans_and_names(browser, whole_run):
    browser.open(whole_run / "report.html")
    x, y = browser.centre(".map text")
    browser.mouse("mouseMoved", x, y)
    browser.until("return document.getElementById('map-name').textContent == '😂 face with tears of joy'")
    whole, few = browser.run(VIEW), browser.run(SHOWN)

    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-120)
    browser.until("return document.querySelector('.map.zoomed')")
    browser.click("#map-in")
    close = browser.run(VIEW)
    assert close[2] < whole[2] / 2
    assert browser.run(SHOWN) > few

    x, y = browser.centre(".map")
    browser.mouse("mousePressed", x, y, button="left", clickCount=1)
    browser.mouse("mouseMoved", x + 40, y, button="left", buttons=1)
    browser.mouse("mouseReleased", x + 40, y, button="left", clickCount=1)
    assert browser.run(VIEW)[0] < close[0]

    browser.click("#map-find")
    browser.devtools("Input.insertText", text="Avocado")
    assert browser.text("#map-name") == "🥑 avocado"
    browser.click("#map-all")
    assert browser.run(VIEW) == whole
    assert browser.errors() == []
