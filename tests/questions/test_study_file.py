import csv
import hashlib
import json
import sys
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.client.ledger import Ledger
from fedmoji.common.protocol import Ask
from fedmoji.server.deployment import grid
from tests.federation import Federation

LABELS = '[labels]\npet = ["cat", "dog"]\nage = { bins = [18, 40, 80] }\n'
HEAD = f'title = "Pets"\nepsilon = 2\n{LABELS}'
CATS = '[questions.cats]\nshare = "🐱"\n'
PET, AGE = fm.Label("pet", ["cat", "dog"]), fm.Label("age", bins=[18, 40, 80])


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "study.toml"

    return write


def test_it_gives_the_tasks_that_python_would(written):
    text = f"""\ufeffperiod = [2023-01-01, "2024"]\r\n{HEAD}
        [tasks.stats]
        label = "pet"
        stats = ["popularity"]
        weight = 2
        [tasks.pets]
        kind = "trait"
        label = "Pet"
        {CATS}
        by = ["age", "pet"]
        periods = [2023, [2024-01-01, 2024-06-30]]
        hours = "22:5"
        compare = [
            "change",
            {{ slope = "age", adjusted_for = "pet" }},
            {{ difference_in_differences = "pet", between = ["dog", "cat"] }},
        ]
        [questions.median]
        rate = "any"
        where = {{ pet = "cat" }}
        quantiles = 0.5
        error = 0.1
    """
    study, periods = fm.StudyFile.read(written(text)), ["2023", "2024-01-01:2024-06-30"]
    compare = [fm.Change(), fm.Slope(AGE, adjusted_for=PET), fm.DifferenceInDifferences(PET, ["dog", "cat"])]
    assert study.tasks == {
        fm.Atlas(PET, analyses="popularity", name="stats"): 2,
        fm.Trait(PET, name="pets"): fm.Trait.weight,
        fm.Share("🐱", by=[AGE, PET], periods=periods, hours=[22, 23, *range(6)], compare=compare, name="cats"): 1,
        fm.Quantiles(fm.Rate(where={PET: "cat"}), 0.5, error=0.1, name="median"): 1,
    }
    assert study.about.sha256 == hashlib.sha256(text.encode()).hexdigest()
    assert list(map(str, study.settings["period"])) == ["2023-01-01", "2024-12-31"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"epsilom = 1\n{CATS}", "there is no key 'epsilom'; did you mean “epsilon”?"),
        (f"{CATS}epsilon = 1", "in [questions.cats], 'epsilon' is of the whole study; move it to the top"),
        (f"{LABELS}epsilon = 1\n{CATS}", "in [labels.epsilon], 'epsilon' is of the whole study"),
        (f"{CATS}period = 2020", "did you mean “periods”?"),
        (f"seed = 1\n{CATS}", "there is no key 'seed'"),
        (f"epsilon = 0\n{CATS}", "epsilon: must be from"),
        (f"epsilon = true\n{CATS}", "epsilon: "),
        (f"title = 3\n{CATS}", "title: give text"),
        ('[questions.a]\nshare = "harts"', "in [questions.a], share: 'harts' is no emoji and no set; did you mean"),
        ('[questions.a]\nshar = "😂"', "did you mean “share”?"),
        ('[questions.a]\nby = "pet"', "give one of the keys share, rate, used, slang, mean"),
        (f'{HEAD}{CATS}by = "pets"', "by: [labels] has no 'pets'; did you mean “pet”?"),
        (f'{CATS}where = {{ pet = "cat" }}', "where: [labels] has no 'pet'; declare it there"),
        (f'{CATS}where = [["pet", "cat"]]', "where: "),
        (f'{HEAD}{CATS}by = "pet"\ncompare = {{ diference = "pet" }}', "did you mean “difference”?"),
        (f'{HEAD}[tasks.trait]\nlabel = "pet"\nmodel = "os:system"', "there is no key 'model'"),
        (f'{HEAD}[tasks.trait]\nlabel = "town"', "[labels] has no 'town'"),
        ("[tasks.stat]", "did you mean “stats”?"),
        (f"{CATS}weight = 1\nerror = 0.1", "no weight beside that"),
        (f"{CATS}histogram = 5\nquantiles = 0.5", "give each its own table"),
        ('[questions."../x"]\nrate = "any"', "name: a name has up to 60"),
        ('[[questions]]\nrate = "any"', "[questions.NAME], in single brackets"),
        ('"\\u001b[2J" = 1', "there is no key"),
        (HEAD, "it asks nothing"),
        ("title = “Pets”", "line 1, column 9); mend 'title = “Pets”'; text goes between straight quotes"),
        ("title =\xa0'Pets'", "mend " + repr("title =\xa0'Pets'")),
        (CATS.encode("utf-16"), "save it as plain text in UTF-8"),
        ("a = " + "[" * 5000, "this is not TOML"),
        ("#" * 2**21, "over 1 MiB"),
    ],
    ids=lambda value: "",
)
def test_a_mistake_is_named_with_the_file_and_as_a_key(cli, written, tmp_path, text, said):
    outcome = cli("simulate", "--study", written(text), "--out", tmp_path / "run")
    assert outcome.err.startswith(f"fedmoji: {tmp_path / 'study.toml'}: ")
    assert said in outcome.err
    assert "--" not in outcome.err
    assert "\x1b" not in outcome.err
    assert not (tmp_path / "run").exists()


_WORDS = st.sampled_from(["pet", "age", "cat", "🐱", "any", "2023", "change", "", "period"])
_KEYS = "by where joined periods hours weekdays among bounds compare error effect spread title histogram quantiles"
_VALUES = st.recursive(
    _WORDS | st.integers(-1, 3000) | st.floats() | st.booleans() | st.dates() | st.times(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(_WORDS | st.sampled_from(["slope", "difference", "between", "pooling"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.lists(st.tuples(st.sampled_from([*_KEYS.split(), "rate", "weight"]), _VALUES), min_size=20, max_size=20))
def test_any_value_is_read_or_refused_in_words(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    for key, value in pairs:
        path.write_text(HEAD + tomli_w.dumps({"questions": {"q": {"rate": "🐱", "by": "pet", key: value}}}))
        try:
            assert len(fm.StudyFile.read(path).tasks) == 1
        except fm.UserError as error:
            assert str(error).startswith(f"{path}: ")  # noqa: PT017


def test_code_is_imported_only_if_the_command_allows_it(cli, written, tmp_path, monkeypatch):
    (tmp_path / "our_measure.py").write_text("def length(history):\n    return history.lengths.mean()\n")
    monkeypatch.syspath_prepend(tmp_path)
    plan = ("plan", "--phones", 900, "--study", written('[questions.a]\nmean = "our_measure:length"\nbounds = [1, 5]'))
    for allowing in ((), ("--allow", "our_measure:other")):
        assert "add --allow our_measure:length" in cli(*plan, *allowing).err
    assert "our_measure" not in sys.modules
    assert json.loads(cli(*plan, "--allow", "our_measure:length", "--json").out)["tasks"] == ["a"]


def test_its_settings_hold_in_python_and_no_task_goes_beside_it(owners, written, cli):
    path = written(HEAD + CATS)
    assert fm.forecast(study=path, phones=500).epsilon == 2
    assert fm.simulate(owners, study=path, progress=False).privacy.epsilon == 2
    assert "departs from its study file in epsilon" in str(fm.simulate(owners, study=path, epsilon=3, progress=False))
    with pytest.raises(fm.UserError, match="give none beside it"):
        fm.simulate(owners, fm.Rate(), study=path)
    assert "--label cannot go with --study" in cli("simulate", "--study", path, "--label", "pet").err


def test_its_text_stays_text_in_the_report_and_the_tables(tables, written, tmp_path):
    text, (messages, users) = "=1+1 <script>alert(1)</script>", tables
    about = dict.fromkeys(("title", "purpose", "contact"), text)
    question = {"title": text, "share": "🐱", "by": text}
    path = written(tomli_w.dumps(about | {"labels": {text: [f"{text}cat", "@dog"]}, "questions": {"q": question}}))
    users = users[["user"]].assign(**{text: users.pet.map({"cat": f"{text}cat", "dog": "@dog"})})
    fm.simulate(fm.Phones.from_frames(messages, users=users), study=path, out=tmp_path / "run", progress=False)
    assert json.loads((tmp_path / "run" / "result.json").read_text())["study"].items() >= about.items()
    page = (tmp_path / "run" / "report.html").read_text()
    assert "<script>alert" not in page
    assert page[page.index("<h1>") : page.index("<dt>People")].count("=1+1 &lt;script&gt;") == 3
    for name in ("share.csv", "share-tests.csv"):
        cells = [cell for row in csv.reader((tmp_path / "run" / "q" / name).read_text().splitlines()) for cell in row]
        assert f"'{text}" in cells
        assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_real_nodes_answer_a_follow_up_that_is_interrupted_and_resumed(tables, written, tmp_path):
    federation, asked = Federation.of(3, 2), []
    (everyone,) = fm.Phones.from_frames(tables[0], users=tables[1]).parts()
    for at in range(3):
        federation.restart(at, Ledger.in_memory(), everyone.take(np.arange(at, len(everyone), 3)))
    server = SimpleNamespace(
        path=tmp_path,
        enrolment=lambda: federation,
        admitted=list,
        invitation=SimpleNamespace(trial=False),
        control=None,
    )

    def between(at, message, reply):
        if isinstance(message, Ask) and not at:
            asked.append(message.request.kind)
            if len(asked) == 5:
                raise KeyboardInterrupt
        return reply()

    def run(out, **options):
        with patch.object(grid, "run_on", lambda control, app, wait: federation.grid(between).serve(app)):
            return fm.Federation(server).run(out=tmp_path / out, progress=False, **options)

    text = f'{HEAD}{CATS}by = ["pet", "age"]\n'
    first = run("first", study=written(text))
    text += '[questions.joy]\nused = "😂"\n[questions.median]\nshare = "🐱"\nquantiles = 0.5\n'
    path = written(text + '[questions.bins]\nrate = "any"\nhistogram = 2')
    with pytest.raises(fm.UserError, match="resume=True"):
        run("second", study=path, after=first)
    with pytest.raises(fm.UserError, match="another `after=`"):
        run("second", study=path, resume=True)
    second = run("second", study=path, after=first, resume=True)
    assert asked == ["Size", "QuestionMoments", "QuestionMoments", "QuestionRanks", "QuestionBins", "QuestionBins"]
    assert list(second["cats"].to_frame().value) == pytest.approx([0.25, 0.25, 0.5, 0.5], abs=0.05)
    assert second["median"].cells[0].estimate.value == pytest.approx(0.25, abs=0.002)
