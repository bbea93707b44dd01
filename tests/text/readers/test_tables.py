import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_nplm.text.readers.tables import read_table

LINES = ['She said "hi", twice.', "Café; olé"]
TABLES = {
    "comma.csv": 'id,text\n1,"She said ""hi"", twice."\n\n2,Café; olé\n3,\n4,NULL\n',
    "excel.CSV": '\ufeffsep=;\r\n"a,b,c"; Text \r\n'
    '1;"She said ""hi"", twice."\r\n2;"Café; olé"\r\n;\r\n',
    "title.tsv": 'A report;;\n# Of today\nid;text\n1;"She said ""hi"", twice."\n2;"Café; olé"\n',
    "lines.csv": 'text\r"She said ""hi"", twice.\nCafé; olé"',
    "spaces.csv": 'id, text\n1, "She said ""hi"", twice."\n2, Café; olé\n',
    "unquoted.csv": 'text\nShe said "hi", twice.\nCafé; olé\n',
    "plain.tsv": 'text\tid\nShe said "hi", twice.\t"1\nCafé; olé\t2\n',
    "quoted.tsv": '"text"\n"She said ""hi"", twice."\nCafé; olé\n',
    "line_end.tsv": 'id\ttext\n"1\t2"\t"She said ""hi"", twice.\nCafé; olé"\n',
    "title.csv": 'Type,Text,\ntext,sender,date\n"She said ""hi"", twice.",Ana,1\nCafé; olé,Ben,2\n',
    "types.csv": 'type,text\ntext,"She said ""hi"", twice."\ntext,Café; olé\n',
    "concatenated.csv": 'nr,text\n1,"She said ""hi"", twice."\n\ufeff"nr",text\n2,Café; olé\n',
    "reordered.csv": 'nr,text\n1,"She said ""hi"", twice."\ntext,nr\nCafé; olé,2\n',
}


@pytest.mark.parametrize("name", TABLES)
def test_only_the_column_is_read(name, read_file):
    assert read_file(name, TABLES[name], column="text") == LINES
    compressed = gzip.compress(TABLES[name].lstrip("\ufeff").encode("utf-16"))
    assert read_file(f"{name}.gz", compressed, encoding="utf-16", column="text") == LINES


@pytest.mark.parametrize("header", ["text", "id\ttext"])
def test_unbalanced_quotes_are_text_where_quoting_is_optional(header, read_file):
    lines = ['"Hello," she said.', '"Never closed', "plain", '"Opened again', "last"]
    prefix = "1\t" * header.count("\t")
    content = "\n".join([header, *(prefix + line for line in lines)])
    assert read_file("a.tsv", content, column="text") == lines


def test_complete_tsv_rows_are_not_merged_by_quotes(read_file):
    assert read_file("a.tsv", 'id\ttext\n1\t"One.\n2\tTwo."\n', column="text") == ['"One.', 'Two."']


@given(st.sampled_from(",;\t"), st.lists(st.text('ab,;\t\n"', min_size=1), max_size=4))
def test_tables_of_the_csv_module_are_read_back(delimiter, texts):
    stream = io.StringIO()
    rows = [["id", "text", "date"], *(["1", f"{text}.", "2"] for text in texts)]
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(rows)
    messages = read_table(iter(stream.getvalue().split("\n")), "a.csv", "text", ",")
    assert [message.text for message in messages] == [f"{text}." for text in texts]


def test_sender_selects_rows(read_file):
    content = "From,text\nAna,one\nBen,two\n"
    assert read_file("a.csv", content, column="text", sender="Ben") == ["two"]


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "id,body\n1,hunter\n", None, "a.csv is a table.* --column.* 'id', 'body'"),
        ("a.csv", "id,body\n1,hunter\n", "text", "has no columns named 'text'"),
        ("a.csv", "Ana,hunter\n", None, "needs a header row"),
        ("a.tsv", "user\thunter\n", "text", "has no columns named 'text'"),
        ("a.csv", "text,Text\na,b\n", "text", "has 2 columns named 'text'"),
        ("a.csv", "id,text\n1,hi\n2,well, hunter\n", "text", "line 3: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"hunter\n2,hello\n', "text", "line 2: a quoted cell is malformed"),
        ("a.csv", "Typ,Text,\ntext,von,am\nhunter,Ana,1\n", "text", "line 2: .* second header"),
        ("a.csv", "Text\nnr,text\n1,hunter\n", "text", "line 2: .* second header"),
        ("a.csv", "id,text\n1,a\ntext,sender\nhunter,Ana\n", "text", "line 3: .* second header"),
        ("a.csv", "t\0e\0x\0t\0\n\0", "text", "--encoding"),
        ("a.csv", "", "text", "There is no text in"),
        ("a.tsv", "id\ttext\nhunter\n", "text", "line 2: the row has 1 cells"),
    ],
)
def test_an_ambiguous_table_is_rejected_unquoted(name, content, column, message, read_file):
    with pytest.raises(ValueError, match=message) as error:
        read_file(name, content, column=column)
    assert "hunter" not in str(error.value)
