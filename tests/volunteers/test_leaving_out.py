import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.readers.leaving_out import LeftOut
from fedmoji.common.vocabulary import EMOJI


def telegram(chats):
    def chat(number, name, text):
        message = {"id": 1, "type": "message", "date_unixtime": "1700000000", "from_id": "user1", "text": text}
        return {"id": number, "messages": [message], "name": name}

    listed = [chat(number, *each) for number, each in enumerate(chats.items())]
    return json.dumps({"personal_information": {"user_id": 1, "first_name": "Me"}, "chats": {"list": listed}})


def sms(chats):
    rows = (f'<sms address="{name}" date="1700000000000" type="2" body="{text}" />' for name, text in chats.items())
    return f"<?xml version='1.0' encoding='UTF-8' ?><smses>{''.join(rows)}</smses>"


@pytest.mark.parametrize("app", ["Telegram", "SMS", "WhatsApp"])
def test_a_chat_is_left_out_by_a_part_of_its_name(tmp_path, app):
    chats = {"5550101": "🐱", "5550202": "🐶", "5550303": "🐟"}
    files = {"Telegram": {"result.json": telegram(chats)}, "SMS": {"sms.xml": sms(chats)}}
    each_alone = {f"Chat with {name}.txt": f"13/03/2024, 12:00 - Me: {text}" for name, text in chats.items()}
    for name, content in files.get(app, each_alone).items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    reading = read(tmp_path, ReadOptions(me="Me"), without=LeftOut(["0202"]))
    assert sorted(EMOJI[at] for at in reading.messages.emoji) == ["🐟", "🐱"]
    assert [("0101" in name or "0303" in name, count) for name, count in reading.chats.items()] == [(True, 1)] * 2
    with pytest.raises(fm.UserError, match=r"`skip_chat=0404`.*0101"):
        read(tmp_path, ReadOptions(me="Me"), without=LeftOut(["0404"]))


@given(
    st.lists(st.integers(0, 240), min_size=1),
    st.integers(0, 9),
    st.integers(0, 3),
    st.sampled_from(["UTC", "Asia/Tokyo"]),
)
def test_days_are_left_out_on_the_owners_clock(hours, first, more, zone):
    times, how = (
        [datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in hours],
        ReadOptions(timezone=zone),
    )
    span = date(2024, 3, 1 + first), date(2024, 3, 1 + first + more)
    table = "user,time,text\n" + "".join(f"a,{time.isoformat()},😂\n" for time in times)
    kept = read(table.encode(), how, without=LeftOut(days=[span])).messages.time.tolist()
    assert kept == sorted(
        time.timestamp() for time in times if not span[0] <= time.astimezone(how.zone).date() <= span[1]
    )
