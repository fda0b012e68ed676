import csv
import io
from dataclasses import replace

import pytest

import fedmoji as fm
from benchmarks.atlas_trials import run_alone, study_of

CLASSES = ("all", '=HYPERLINK("x"), 1')
GROUPS = ("+1", "-2", "@a", "all", CLASSES[1], "007")


@pytest.fixture(scope="module")
def findings(sums):
    def renamed(column, names):
        return replace(column, values=(*names, *column.values[len(names) :]))

    names = {"gender": CLASSES, "language": GROUPS}
    batches = [
        replace(each, labels={key: renamed(each.labels[key], names[key]) for key in names}) for each in sums.batches
    ]
    study = study_of(type(sums)(batches))
    return run_alone(
        fm.Atlas(fm.Label("gender", CLASSES), group=fm.Label("language", GROUPS)),
        replace(study, remark="Synthetic, you know."),
        1000,
    )


@pytest.fixture(scope="module")
def tables(findings):
    return {
        name: list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        for name, content in findings.files.items()
        if name.endswith(".csv")
    }


def test_no_name_can_run_as_a_formula(tables):
    names = {
        row[column]
        for rows in tables.values()
        for row in rows
        for column in {"name", "class", "minus_class"} & row.keys()
    }
    assert names == {"all", "007", "'+1", "'-2", "'@a", f"'{CLASSES[1]}"}


def test_a_class_or_group_named_all_is_not_everyone(findings, tables):
    assert list(findings.emoji_message_rate) == ["all", "“all”", CLASSES[1]]
    assert list(findings.by_group.emoji_message_rate) == list(GROUPS)
    assert [row["by"] for row in tables["stats/emoji_message_rate.csv"] if row["name"] == "all"] == [
        "all",
        "class",
        "group",
    ]


def test_every_row_has_the_remark_and_nested_intervals(tables):
    assert len(tables) > 20
    for name, rows in tables.items():
        for row in rows:
            assert (f"stats/{row['statistic']}.csv", row["remark"]) == (name, "Synthetic, you know.")
            if row.get("value"):
                numbers = [float(row[end]) for end in ("population_low", "low", "value", "high", "population_high")]
                assert numbers == sorted(numbers)


def test_a_table_has_the_figures_of_the_result(findings, tables):
    rows = [row for row in tables["stats/sentiment.csv"] if row["by"] == "all"]
    assert {row["kind"]: float(row["high"]) for row in rows} == pytest.approx(
        {kind: estimate.high for kind, estimate in findings.sentiment["all"].items()}
    )
