import textwrap

import pytest

PARAGRAPHS = [
    "Chapter One",
    "The ferry left the harbor shortly after dawn, and most of the passengers stayed on deck to "
    "watch the town shrink behind them. A few went below to find coffee. Nobody mentioned the "
    "weather, although the clouds in the west had been growing darker since the night before.",
    '"Will it hold?" she asked.',
    "The mate looked at the sky for a long time before he answered, and when he did, it was with "
    "the well-known shrug of a man who has been wrong too often to promise anything at all.",
]


@pytest.mark.parametrize("width", [40, 47, 60, 70, 80, 100])
def test_each_paragraph_is_a_passage(width, read_file):
    content = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)
    assert read_file("a.txt", content) == PARAGRAPHS
    assert read_file("a.txt", content, keep_blank=True) == content.split("\n")


def test_a_line_that_ends_inside_a_compound_is_joined_without_a_space(read_file):
    content = "It was by any measure a rather well-\nknown story in the town.\n\nThe end.\n"
    assert read_file("a.txt", content)[0].count("well-known") == 1


@pytest.mark.parametrize(
    "content",
    [
        "Could I have a large coffee, please?\nOf course, anything else for you?\n\n" * 9,
        "are you coming over later tonight\nyes i will be there around eight\n\n" * 9,
        "hi\nhello\nare you coming over later tonight or shall we meet in town\nSure.\n\n" * 9,
        "the cat sat on the mat and the dog sat on the rug\n" * 9 + "The end.\n\n",
    ],
)
def test_one_passage_per_line_is_not_joined(content, read_file):
    assert read_file("a.txt", content) == list(filter(None, content.split("\n")))
