"""Reads the chats that WhatsApp exports on Android and iOS, with any locale's timestamps."""

import re
from collections.abc import Iterable, Iterator, Sequence

from keras_nplm.text.readers.records import Message

# iOS puts this left-to-right mark before each notice and placeholder, in every language.
_NOTICE_MARK = "\u200e"
_DATE = r"\d{1,4}\u200f?[./-] ?\d{1,2}(?:\u200f?[./-] ?\d{1,4})?"
_TIME = r"\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?"
# Between and after them stand `,`, `à`, `PM`, `p. m.`, `下午` or `in the evening`.
_TIMESTAMP = rf"(?:{_DATE}\D{{1,12}}?{_TIME}|{_TIME}\D{{1,12}}?{_DATE})[^\d\]:]{{0,20}}?"
_MESSAGE_START = re.compile(
    rf"[\s\ufeff\u200e\u200f]{{0,8}}(?:\[\u200f?{_TIMESTAMP}\]|{_TIMESTAMP}(?:\s[-–]|:))\s"
)
_SENDER = re.compile(r"(.{1,100}?):(?:\s|$)")
_QUOTE = re.compile('["“”„«»]')
# Android marks none of these. The first four patterns match in every language.
_PLACEHOLDER = re.compile(
    r"""
    <[^\W\d][^<>]*>
    | [^/]{1,255}\.(?:jpe?g|png|webp|gif|mp[34]|opus|m4a|aac|vcf|pdf|docx?|xlsx?|pptx?|zip|apk)
      (?:\s\([^()]+\))?
    | [^:]{1,30}:\shttps://maps\.google\.com/\S+
    | null
    | (?:image|video|audio|sticker|GIF|Contact\scard|.{0,255}document)\somitted
    | Missed\s(?:group\s)?(?:voice|video)\scall | live\slocation\sshared
    | Waiting\sfor\sthis\smessage.* | Messages\sand\scalls\sare\send-to-end\sencrypted.*
    | This\smessage\swas\sdeleted | You\sdeleted\sthis\smessage
    | Diese\sNachricht\swurde\sgelöscht | Du\shast\sdiese\sNachricht\sgelöscht
    | Ce\smessage\sa\sété\ssupprimé | Vous\savez\ssupprimé\sce\smessage
    | Se\seliminó\seste\smensaje | Eliminaste\seste\smensaje
    | Mensagem\sapagada | Esta\smensagem\sfoi\sapagada
    | Questo\smessaggio\sè\sstato\seliminato | Hai\seliminato\squesto\smessaggio
    | Dit\sbericht\sis\sverwijderd | (?:U|Je)\shebt\sdit\sbericht\sverwijderd
    | Данное\sсообщение\sудалено | Вы\sудалили\sданное\sсообщение
    """,
    re.VERBOSE,
)
_POLL_START = re.compile(r"(?:POLL|UMFRAGE|SONDAGE|ENCUESTA|ENQUETE|SONDAGGIO|ОПРОС)\s?:")
# Such as `<This message was edited>` and `<attached: 01-PHOTO.jpg>`, after the text.
_ANNOTATION = re.compile(r"\s\u200e?<[^\W\d][^<>\s]*\s[^<>]*>$")
# Below this fraction of lines that start a message, a file is text that quotes a chat.
_MIN_MESSAGE_FRACTION = 0.2


def is_whatsapp(sample_lines: Sequence[str]) -> bool:
    """Return whether the first lines of a file are those of a WhatsApp export."""
    matches = [_MESSAGE_START.match(line) for line in sample_lines if line.strip()]
    message_count = sum(bool(_SENDER.match(m.string, m.end())) for m in matches if m)
    return message_count > 0 and (
        bool(matches[0]) or message_count >= _MIN_MESSAGE_FRACTION * len(matches)
    )


def read_whatsapp(lines: Iterable[str]) -> Iterator[Message]:
    """Yield each line that a person typed, without timestamps, notices and placeholders."""
    sender: str | None = ""  # `None` inside a notice, whose further lines are dropped too.
    for line in lines:
        text = line.strip()
        if start := _MESSAGE_START.match(line):
            sender, text = _split_sender(line[start.end() :].strip())
            if _NOTICE_MARK in start[0]:  # An attachment, whose caption precedes its placeholder.
                text = text.partition(_NOTICE_MARK)[0]
            if _PLACEHOLDER.fullmatch(text.rstrip(". •")):
                continue
        if sender is not None:
            yield Message(sender, _ANNOTATION.sub("", text))


def _split_sender(body: str) -> tuple[str | None, str]:
    """Return the sender and the text of what follows a timestamp. A notice has no sender."""
    match = _SENDER.match(body)
    # A colon inside an open quote belongs to a notice, as in `Ana created group "Trip: Rome"`.
    if not match or len(_QUOTE.findall(match[1])) % 2:
        return None, ""
    text = body[match.end() :].strip()
    if _POLL_START.fullmatch(text.lstrip(_NOTICE_MARK)):
        return None, ""
    return match[1], "" if text.startswith(_NOTICE_MARK) else text
