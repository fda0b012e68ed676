import json
import re
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.readers import ReadOptions
from fedmoji.client.readers.file import Source
from fedmoji.client.readers.times import Times
from fedmoji.common.errors import UserError
from scripts import build_time_words
from tests.client.readers.writing import Message, at, delimited, json_lines, kept, parquet, refusal, save, sms, workbook


@pytest.fixture
def table(tmp_path):
    def write(*times):
        return save(tmp_path / "t.csv", delimited([("user", "time", "text"), *(("a", cell, "") for cell in times)]))

    return write


def times(path, **options):
    return [moment for _, moment, _ in kept(path, **options)]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14T21:05:00Z",
        "2024-03-14 21:05",
        "2024-03-14 21.05",
        "2024-03-14T22:05:00.999999999+0100",
        "2024-03-14 21:05:00 UTC",
        "2024-03-14 16:05:00 -05",
        "2024-03-14 9:05 p.m.",
        "2024-03-14 09:05:00 PM",
        "20240314T210500Z",
        "20240314210500",
        "1710450300",
        "1710450300.5",
        "1710450300999",
        "1710450300000000",
        "1710450300000000000",
        "1,710,450,300",
        "1.7104503000E+12",
        "45365.878472222",
        "3/14/24 9:05 PM",
        "14.03.2024, 21:05 Uhr",
        "14/03/2024 21h05",
        "14.3.2024 klo 21.05",
        "14-Mar-24 21:05",
        "Thursday, March 14th, 2024 at 9:05pm",
        "Thu, 14 Mar 2024 23:05:00 +0200",
        "Thu Mar 14 2024 22:05:00 GMT+0100 (Central European Standard Time)",
        "14. März 2024 um 21:05",
        "jeudi 14 mars 2024 à 21:05",
        "14 de marzo de 2024, 9:05 p. m.",
        "14 марта 2024 г., 21:05",
        "2024年3月14日 晚上9:05",
        "2024年3月14日 21時05分",
        "2024. 3. 14. 오후 9:05",
        "21:05 14/03/2024",
        "١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م",
        "14/3/2567 21:05 น.",
        "14/3/67 21:05",
        "۱۴۰۲/۱۲/۲۴، ۲۱:۰۵",
    ],
)
def test_spellings_of_one_moment(table, written):
    assert times(table(written)) == [at("2024-03-14T21:05")]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("", "missing"),
        ("secret words", "cannot be read"),
        ("21:05", "`date_column=NAME`"),
        ("2024", "no Unix time"),
        ("1.71045E+12", "lost digits"),
        ("31/02/2024 10:00", "no such date"),
        ("1969-12-31T00:00:00", "1970"),
        ("2024-03-14 25:00", "no such time"),
        ("2024-03-14 21:05 EST", "time zone"),
        ("14 listopada 2024 21:05", "different months"),
        ("4/9/1445 21:05", "calendar"),
    ],
)
def test_what_is_no_time_is_refused_with_its_line_and_unquoted(table, written, cause):
    message = refusal(table("2024-03-14", written))
    assert "t.csv, line 3: " in message
    assert cause in message
    assert "secret" not in message


def test_day_and_month_are_settled_by_any_row_or_the_option_and_never_guessed(table):
    assert times(table("03/04/2024", "13/04/2024"))[0] == at("2024-04-03")
    assert times(table("03/04/2024", "04/13/2024"))[0] == at("2024-03-04")
    assert times(table("04/04/2024")) == [at("2024-04-04")]
    assert times(table("03/04/2024"), date_order="mdy") == [at("2024-03-04")]
    assert "`date_order=dmy` (3 April 2024) or `date_order=mdy` (4 March 2024)" in refusal(table("03/04/2024"))
    assert "`date_order=" in refusal(table("30/11/24", "01/12/24"), date_order="mdy")
    assert "line 3" in refusal(table("13/04/2024", "04/13/2024"))


def test_fractions_of_a_second_order_messages_and_ties_stay_in_file_order(tmp_path):
    rows = [("d", "1710450300900"), ("b", "2024-03-14T21:05:00.5Z"), ("c", "1710450300500"), ("a", "1710450300")]
    table = save(tmp_path / "t.csv", delimited([("user", "time", "text"), *rows]))
    assert [user for user, _, _ in kept(table)] == ["a", "b", "c", "d"]


@pytest.mark.parametrize("number", ["732143100", "732143100.25", "732143100000", "732143100000000000"])
def test_a_number_that_may_count_from_2001_is_asked_about(table, number):
    assert "line 3: the time is a number that may count from 2001" in refusal(table("1710450300", number))
    assert times(table(number), epoch="Apple") == [at("2024-03-14T21:05")]
    assert times(table(number), epoch="unix") == [732143100]


def test_an_apps_own_numbers_are_unix_times(tmp_path):
    assert times(save(tmp_path / "s.xml", sms([Message("Ana", 946684800, "hi")]))) == [946684800]


@pytest.mark.parametrize("write", [delimited, json_lines, parquet, workbook])
@pytest.mark.parametrize(
    ("day", "clock"),
    [
        (date(2024, 3, 14), time(21, 5)),
        (datetime(2024, 3, 14), timedelta(hours=21, minutes=5)),
        ("2024-03-14", datetime(1900, 1, 1, 21, 5)),
        ("14.03.2024", "21.05.00"),
        ("3/14/24", " 9:05 PM"),
        ("2024年3月14日", "下午9:05"),
        (45365, "21:05"),
        (20240314, "22:05:00.250+01:00"),
        ("1999-01-01", "2024-03-14 21:05"),
    ],
)
def test_date_and_time_in_two_columns(tmp_path, write, day, clock):
    row = ("a", *(map(str, (day, clock)) if write is json_lines else (day, clock)), "")
    file = save(tmp_path / "t", write([("user", "Date", "time", "text"), row]))
    assert times(file) == [at("2024-03-14T21:05")]


def test_a_column_of_dates_under_another_name(tmp_path):
    file = save(tmp_path / "t", "user,Tag,time,text\na,14.03.2024,21:05,\n")
    assert "`date_column=NAME`" in refusal(file)
    assert times(file, date_column="tag") == [at("2024-03-14T21:05")]


@pytest.mark.parametrize("write", [delimited, parquet, workbook])
def test_midnight_does_not_stand_in_for_a_clock_in_another_column(tmp_path, write):
    def table(name, cell):
        return save(tmp_path / "t", write([("user", "date", name, "text"), ("a", date(2024, 3, 14), cell, "9:30")]))

    assert times(table("time", "21:05"), time_column="date") == [at("2024-03-14T21:05")]
    assert "`date_column=date` and `time_column=uhr`" in refusal(table("Uhr", time(21, 5)), time_column="date")
    for clock in ("21.05", "21h05", "9:05 PM"):
        assert times(table("time", clock), time_column="date") == [at("2024-03-14T21:05")]
    assert times(table("time", "9 PM"), time_column="date") == [at("2024-03-14T21:00")]
    assert times(table("age", 21), time_column="date") == [at("2024-03-14")]


def test_the_words_for_times_are_those_of_cldr():
    shipped = json.loads(build_time_words.TABLE.read_bytes())
    assert list(shipped) == build_time_words.LOCALES.split()
    assert shipped["de"]["months"] == build_time_words.language("de")["months"]


SHAPES = ["####-0#-##T##:##", "20##-0#-1# 1#:3#:##.####Z", "19##-01-01 00:00:00+00:0#", "#" * 10, "#" * 13, "#" * 19]


@settings(max_examples=200)
@given(shape=st.sampled_from(SHAPES), random=st.randoms(use_true_random=False), epoch=st.sampled_from([None, "apple"]))
def test_a_time_is_read_the_same_whatever_stands_beside_it(shape, random, epoch):
    def first_of(*cells):
        found = Times(Source("t", ()), ReadOptions(), epoch=epoch)
        try:
            return found.extend(cells, range(len(cells))).get(0) or [part[0] for part in found.unix()]
        except UserError as error:
            return str(error)

    cell = re.sub("#", lambda _: random.choice("0011223456789"), shape)
    assert first_of(cell) == first_of(cell, "another person's bad row")


def test_a_short_year_in_front_is_asked_about(table):
    assert "`date_order=ymd`" in refusal(table("24/03/14", "24/03/15"))
    assert times(table("24/03/14", "24/03/15"), date_order="ymd")[0] == at("2024-03-14")


def test_the_zone_applies_only_to_times_without_one(table):
    written = table("2024-01-15T12:00", "15/07/2024 12:00", "2024-08-01T12:00Z", "15/08/2024 12:00 +0000", "1730000000")
    assert times(written, timezone="Europe/Berlin") == [
        *map(at, ["2024-01-15T11:00", "2024-07-15T10:00", "2024-08-01T12:00", "2024-08-15T12:00"]),
        1730000000,
    ]


def test_a_chat_runs_through_the_repeated_hour(tmp_path):
    chat = save(tmp_path / "c.txt", "".join(f"27/10/2024, {clock} - Ana: x\n" for clock in ("02:40", "02:10", "02:50")))
    assert times(chat, timezone="Europe/Berlin") == [at(f"2024-10-27T{clock}") for clock in ("00:40", "01:10", "01:50")]
