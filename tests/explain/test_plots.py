import pytest

from keras_nplm.explain.plots import create_plot


def draw_label(path, label):
    with create_plot(path, 2, 1, label) as axes:
        axes.set_title(label)


@pytest.mark.filterwarnings("error:Glyph")
def test_glyph_missing_from_the_default_font_comes_from_another_font(tmp_path):
    draw_label(tmp_path / "plot.png", "a\N{MATHEMATICAL SCRIPT CAPITAL A}")  # STIX has it.
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_glyph_missing_from_all_fonts_is_an_error_except_in_svg(tmp_path):
    label = "\U0010fff0"  # A private-use code point.
    with pytest.raises(ValueError, match=r"U\+10FFF0.*\.svg"):
        draw_label(tmp_path / "plot.png", label)
    assert list(tmp_path.iterdir()) == []
    draw_label(tmp_path / "plot.svg", label)
    assert label in (tmp_path / "plot.svg").read_text("utf-8")
