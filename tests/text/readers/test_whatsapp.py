import pytest

MESSAGE_STARTS = [
    "03/01/2027, 18:04 - ",
    "1/3/27, 6:04 PM - ",
    "1/3/27, 6:04\u202fpm - ",
    "3/1/27, 6:04 p.\u00a0m. - ",
    "03.01.27, 6:04 nachm. - ",
    "03/01/27, 6:04 in the evening - ",
    "03/01/2027 à 18:04 - ",
    "03-01-2027 18:04 - ",
    "2027-01-03, 18 h 04 - ",
    "3.1.2027 klo 18.04 - ",
    "2027/1/3 下午6:04 - ",
    "2027. 1. 3. 오후 6:04 - ",
    "٣\u200f/١\u200f/٢٠٢٧، ٦:٠٤ م - ",
    "03/01/2027, 18:04:11: ",
    "[03.01.27, 18:04:11] ",
    "[1/3/27, 6:04:11\u202fPM] ",
    "[18:04, 03/01/2027] ",
    "[6:04 pm, 03/01/2027] ",
    "[03/01, 18:04] ",
]
ANDROID = """\
{0}Messages and calls are end-to-end encrypted. Tap to learn more.
{0}Ana created group "Trip: Rome"
{0}Ana Lima: see you there
note: at 18:30

bring tea
{0}Ben: <Media omitted>
{0}Ben: <Medien ausgeschlossen>
{0}Ben changed the group description
Second line of the notice
{0}Ben: IMG-20270103-WA0001.jpg (file attached)
the caption
{0}Ben: This message was deleted
{0}Ben: null
{0}Ben: location: https://maps.google.com/?q=1.0,2.0
{0}Ben: POLL:
Where?
OPTION: Rome (1 vote)
{0}+1 555 0100: fish &amp; chips <3 <This message was edited>
{0}Ben:
"""
IOS = """\
[03.01.27, 18:04:11] Trip: \u200eNachrichten und Anrufe sind verschlüsselt.
[03.01.27, 18:04:12] ~\u202fAna: bis dann \u200e<Diese Nachricht wurde bearbeitet.>
\u200e[03.01.27, 18:04:13] Ben: \u200eBild weggelassen
\u200e[03.01.27, 18:04:14] Ben: schau mal \u200e<Anhang: 01-PHOTO.jpg>
\u200e[03.01.27, 18:04:15] Ben: Plan.pdf • \u200e3 Seiten \u200eDokument weggelassen
\u200e[03.01.27, 18:04:16] Ben: Plan.docx \u200eDokument weggelassen
[03.01.27, 18:04:17] Ben: \u200eVerpasster Sprachanruf
"""


@pytest.mark.parametrize("start", MESSAGE_STARTS)
def test_only_typed_text_is_read(start, read_file):
    expected = ["see you there", "note: at 18:30", "bring tea", "the caption", "fish & chips <3"]
    assert read_file("chat.txt", ANDROID.format(start)) == expected
    assert read_file("chat.txt", ANDROID.format(start), sender="ana lima") == expected[:3]


def test_ios_notices_are_dropped_in_any_language(read_file):
    content = IOS.replace("\n", "\r\n")
    assert read_file("_chat.txt", content) == ["bis dann", "schau mal"]
    assert read_file("_chat.txt", content, sender="Ana") == ["bis dann"]


@pytest.mark.parametrize(
    "lines",
    [
        ["03/01/2027, 18:04 - went out", "03/01/2027, 19:00 - came back"],
        ["She pasted this.", "03/01/2027, 18:04 - Ana: hi", *["More prose."] * 9],
    ],
)
def test_other_text_with_timestamps_is_unchanged(lines, read_file):
    assert read_file("a.txt", "\n".join(lines)) == lines
