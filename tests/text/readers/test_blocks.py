import pytest

from keras_nplm.text.readers import open_text
from keras_nplm.text.readers.blocks import MAX_BLOCK_LENGTH


def test_small_files_share_one_block(tmp_path):
    for index in range(100):
        (tmp_path / f"{index:03}.txt").write_text(f"file {index}")
    expected = "".join(f"file {index}\n" for index in range(100))
    assert list(open_text(tmp_path).read_blocks()) == [expected]


@pytest.mark.parametrize(
    ("unit", "block_end"),
    [("some words ", " "), ("我们明天见。", "。"), ("a", "a"), ("e\u0301\u0323", "\u0323")],
)
def test_a_long_line_is_split_into_bounded_blocks(unit, block_end):
    line = unit * (5 * MAX_BLOCK_LENGTH // 2 // len(unit))
    text = open_text(lines=[line])
    blocks = list(text.read_blocks())
    assert len(blocks) == 3
    assert max(map(len, blocks)) <= MAX_BLOCK_LENGTH
    assert [block[-1] for block in blocks] == [block_end, block_end, "\n"]
    assert list(text.read_lines()) == [line.strip()]


def test_the_rest_of_a_split_run_is_too_long_to_be_a_word():
    _, last_block = open_text(lines=["a" * MAX_BLOCK_LENGTH + "secret"]).read_blocks()
    assert len(last_block) > 1000
