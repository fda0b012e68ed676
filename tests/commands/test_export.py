import numpy as np
import pytest

from fedmoji.common.vectors import Vectors, described, file_name


def load(path):
    return pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(path)


def test_gensim_loads_every_emoji_and_finds_the_same_neighbours(cli, tmp_path):
    assert cli("export", "vectors", "--out", tmp_path / "emoji.txt").status == 0
    loaded = load(tmp_path / "emoji.txt")
    assert tuple(loaded.index_to_key) == described().emoji
    for sequence in ("😂", "❤️", "#️⃣"):
        assert dict(loaded.most_similar(sequence)) == pytest.approx(
            dict(described().nearest_to(sequence, 10)), abs=1e-5
        )


def test_a_runs_vectors_are_exported_with_its_remark_shown(cli, tmp_path):
    stored = Vectors(("🍀", "🍺"), np.array([[1e-7, -2.5], [0, 300]]), "Not private.")
    (tmp_path / file_name("spring")).write_bytes(stored.encode())
    outcome = cli("export", "vectors", "--run", tmp_path, "--season", "spring", "--out", tmp_path / "v.txt")
    assert "Not private." in outcome.err
    assert load(tmp_path / "v.txt").vectors == pytest.approx(stored.matrix)


def test_a_file_is_replaced_only_when_asked(cli, tmp_path):
    out = tmp_path / "emoji.txt"
    out.write_text(earlier := "".join(Vectors(("🍀",), np.array([[0.5, 1]])).word2vec_lines()), "utf-8")
    assert "--overwrite" in cli("export", "vectors", "--out", out).err
    assert out.read_text("utf-8") == earlier
    assert cli("export", "vectors", "--out", out, "--overwrite").status == 0
    assert out.stat().st_size > 1_000_000


def test_another_programs_emoji_vectors_are_never_replaced(cli, tmp_path):
    out = tmp_path / "emoji2vec.txt"
    out.write_text(theirs := "1 2\n🍀 0.5 1\n", "utf-8")
    assert "no earlier output" in cli("export", "vectors", "--out", out, "--overwrite").err
    assert out.read_text("utf-8") == theirs


@pytest.mark.parametrize(("what", "cause"), [("vectors", "no vectors from use"), ("onnx", "no trait model")])
def test_a_run_without_the_part_leaves_no_file(cli, tmp_path, what, cause):
    outcome = cli("export", what, "--run", tmp_path, "--out", tmp_path / "out")
    assert outcome.status == 1
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())
