import pytest

from fedmoji.client.deployment.sharing import declared_values, mismatches, with_values
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.errors import UserError
from fedmoji.common.queries.cohort import Declared
from tests.federation import plan_of
from tests.people import Person, phones_of


def test_only_what_is_named_is_shared(tmp_path):
    table = tmp_path / "messages.csv"
    table.write_text(
        "user,time,text,party,faith\na,2024-01-01T10:00,hi 🙂,D,x\nb,2024-01-01T11:00,ho 🙂,,y\n",
        encoding="utf-8",
    )
    values = declared_values([" Country = New  Zealand ", "country=new zealand", "rule=a=b"], ["Party"])
    phones = with_values(read(table, ReadOptions(), columns=["Party"]).phones(), values)
    assert set(phones.shared) == {"party", "country", "rule"}
    assert phones.shared["party"].among(["R", "D"]).tolist() == [1, NOT_GIVEN]
    assert phones.shared["country"].among(["Chile", "new zealand"]).tolist() == [1, 1]
    assert phones.shared["rule"].values == ("a=b",)


@pytest.mark.parametrize(
    ("typed", "columns", "cause"),
    [
        (["gender"], [], "NAME=VALUE"),
        (["gender= "], [], "NAME=VALUE"),
        (["=female"], [], "NAME=VALUE"),
        (["gender=female", "Gender=male"], [], "twice"),
        (["gender=female"], ["GENDER"], "twice"),
    ],
)
def test_an_unclear_share_is_refused(typed, columns, cause):
    with pytest.raises(UserError, match=cause):
        declared_values(typed, columns)


def test_the_owner_is_told_of_a_label_that_is_not_shared_and_of_a_value_that_is_no_class():
    phones = [phones_of([Person("a", gender="M"), Person("b", gender="Female"), Person("c")])]

    def told(label, *classes):
        return list(mismatches(plan_of(labels=[Declared(label=label, classes=classes)]), phones))

    assert told("Gender", "female", "m") == []
    assert "none of them for 1 of 3 people ('M')" in told("gender", "female", "male")[0]
    assert "'partty\\x1b', which this node does not share" in told("partty\x1b", "a", "b")[0]
