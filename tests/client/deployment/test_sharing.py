import pytest

from fedmoji.client.deployment.sharing import declared_values, with_values
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.errors import UserError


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
