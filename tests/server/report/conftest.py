import csv

import pytest

import fedmoji as fm

HOSTILE = (
    "<script>window.hacked=1</script>",
    '=HYPERLINK("x"),"><img src=x onerror="window.hacked=1">',
    "all",
    "{{ 7*7 }} </svg>&amp; \u202eعربي",
    "W" * 60,
)
TITLE = "=1+1 <!--<script></script> & </title>"


@pytest.fixture(scope="session")
def simulate(cli, tmp_path_factory):
    """The folder of a short run with these options."""

    def run(*options):
        out = tmp_path_factory.mktemp("report") / "run"
        outcome = cli("simulate", *["--rounds", 3] * ("--visits" not in options), "--out", out, *options)
        assert outcome.status == 0, outcome.err
        return out

    return run


def changed(result, **changes):
    """With other fields of the run, or of a task's findings, given as result.json has them."""
    found = dict(result.findings)
    for key in found.keys() & changes.keys():
        found[key] = found[key].model_validate(found[key].model_dump(exclude_unset=True) | changes.pop(key))
    return fm.Result.model_validate(result.model_dump() | changes).holding(found, {})


@pytest.fixture(scope="session")
def whole_run(simulate):
    """So little noise that every section has something to show."""
    return simulate("--phones", 1000, "--tasks", "trait,stats,suggest", "--epsilon", 2000, "--seed", 1)


@pytest.fixture(scope="session")
def hostile_run(cli, simulate, tmp_path_factory):
    """Three classes. Each of them, and every group and column, has a name that would break a careless page."""
    table = tmp_path_factory.mktemp("hostile") / "messages.csv"
    label, group = "<b>label</b>", "</title><i>group"
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["user", "time", "text", label, group])
        for user in range(600):
            own, friend = "🍀🎉⚽"[user % 3], "🖤🐶🌹"[user % 3]
            for month in range(1, 13, 2):
                text = ["hello", f"hi {own}", f"{friend}{own}", "so ❤️🙏"][(user // 5 + month // 2) % 4]
                time = f"2024-{month:02}-{1 + user % 28:02}T{user % 24:02}:00"
                rows.writerow([user, time, text, HOSTILE[user % 3], HOSTILE[user // 3 % 5]])
    run = simulate("--data", table, "--label", label, "--group", group, "--epsilon", 2000, "--seed", 1, "--exact")
    assert cli("report", run, "--title", TITLE).status == 0
    return run


@pytest.fixture(scope="session")
def small_run(simulate):
    return simulate("--phones", 400, "--tasks", "stats", "--seed", 1)
