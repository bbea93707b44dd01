def test_entities_in_escaped_text_are_decoded_once(read_file):
    content = "fish &amp; chips\nit&#39;s &lt;3 &#x1F600;\n&amp;lt; &bogus; a&#10;b\n"
    assert read_file("a.txt", content) == ["fish & chips", "it's <3 😀", "&lt; &bogus; a b"]


def test_entities_in_cells_are_decoded_if_they_have_a_semicolon(read_file):
    assert read_file("a.csv", "text\na &amp; b&copy=2\n", column="text") == ["a & b&copy=2"]


def test_text_that_only_mentions_an_entity_is_unchanged(read_file):
    for lines in ["R&D", "write &amp; for &"], ["write &amp;", *["ordinary text"] * 2000]:
        assert read_file("a.txt", "\n".join(lines)) == lines


def test_formatting_tags_in_cells_are_removed(read_file):
    content = "text\n<b>Good</b>.<br /><br />See <a href=x>this</a> <3 <unk> &lt;b&gt;\n"
    assert read_file("a.csv", content, column="text") == ["Good. See this <3 <unk> <b>"]
