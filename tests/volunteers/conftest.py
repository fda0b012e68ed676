import pytest

TASTES = {"cat": "🐱🐟😂", "dog": "🐶🦴😂"}


def write_chat(path, number):
    """A WhatsApp chat of an invented person, whose habits follow from their number. Gives their pet."""
    pet, lines = list(TASTES)[number % 2], []
    for day in range(13, 29):
        own = TASTES[pet][day % 3] * (day % (2 + number % 3) == 0)
        lines += [f"{day}/03/2024, 12:00 - Me: zebrafish {own}", f"{day}/03/2024, 12:01 - You: 🦓"]
    path.write_text("\n".join(lines), encoding="utf-8")
    return pet


@pytest.fixture
def chat(tmp_path):
    write_chat(tmp_path / "chat.txt", 0)
    return tmp_path / "chat.txt"
