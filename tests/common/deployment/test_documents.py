import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.folder import ServerFolder

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    with (
        ServerFolder.create(folder / "server", "localhost", 9092, trial=False) as server,
        NodeFolder.create(folder / "node", server.invitation) as node,
    ):
        return server.invitation, node.card, Enrolment(cards=(node.card,))


def test_documents_come_back_as_they_were_written(documents):
    for document in documents:
        assert type(document).decode(document.encode(), "file") == document


@given(st.data(), JSON)
def test_any_value_in_any_field_is_read_or_gets_a_message(documents, data, value):
    document = data.draw(st.sampled_from(documents))
    fields = json.loads(document.encode())
    content = json.dumps(fields | {data.draw(st.sampled_from(sorted(fields))): value}).encode()
    try:
        read = type(document).decode(content, "file")
    except UserError as error:
        message = str(error)
    else:
        message = "file: read"
        assert type(document).decode(read.encode(), "file") == read
    assert message.startswith("file: ")
    assert message.isprintable()


@given(st.binary())
@example(b"[" * 100_000)
def test_other_bytes_are_no_roster(content):
    with pytest.raises(UserError, match="not a fedmoji roster"):
        Enrolment.decode(content, "file")


def test_a_roster_cannot_count_a_node_twice_or_be_empty(documents):
    fields = json.loads(documents[2].encode())
    for cards in (fields["cards"] * 2, []):
        with pytest.raises(UserError, match="damaged"):
            Enrolment.decode(json.dumps(fields | {"cards": cards}).encode(), "file")
