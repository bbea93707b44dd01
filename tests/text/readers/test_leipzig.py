import pytest


def test_numbers_are_dropped(read_file):
    content = "1\tA sentence.\n\n2\t12 more.\n"
    assert read_file("a-sentences.txt", content) == ["A sentence.", "12 more."]
    assert read_file("a.txt", content, keep_blank=True) == ["A sentence.", "", "12 more."]


def test_an_occasional_numbered_line_is_unchanged(read_file):
    assert read_file("a.txt", "1\tFirst.\nSecond.\n") == ["1\tFirst.", "Second."]


def test_more_columns_are_rejected(read_file):
    with pytest.raises(ValueError, match=r"line 1: .*--column"):
        read_file("a.txt", "1\teng\tA sentence.\n")


def test_a_title_or_a_tab_in_one_sentence_does_not_hide_the_format(read_file):
    assert read_file("a.txt", "News\n1\tA\tB\n2\tC\n") == ["News", "A\tB", "C"]
