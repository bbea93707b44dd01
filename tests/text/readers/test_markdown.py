DOCUMENT = """\
---
title: Notes
---
# The *first* day

We took the [early ferry](https://example.com/times) and
ran `ls -l` for **fun** &amp; profit.![A map](map.png)

```python
print("code")
```

    indented_code()

<div>
markup
</div>

> - [x] Pack ~~the~~ bags<!-- soon -->

| Place | Weather |
| --- | --- |
| Rome | Sunny |
"""


def test_only_prose_is_read(read_file):
    assert read_file("notes.md", DOCUMENT) == [
        "The first day",
        "We took the early ferry and ran for fun & profit.",
        "Pack the bags",
        *("Place", "Weather", "Rome", "Sunny"),
    ]


def test_text_between_horizontal_rules_is_not_front_matter(read_file):
    assert read_file("a.markdown", "---\nFirst part.\n\n---\nSecond.") == ["First part.", "Second."]
