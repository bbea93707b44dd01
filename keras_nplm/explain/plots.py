"""Figure creation for all plots: file formats, literal labels and font fallback."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_nplm.utils.atomic_write import validate_output_path, write_atomically
from keras_nplm.utils.paths import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DOTS_PER_INCH = 120


def validate_plot_path(path: PathLike, inputs: Iterable[Path] = ()) -> None:
    """Raise an error if a plot cannot be saved at `path`, or would overwrite one of `inputs`."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf") or Path(path).is_dir():
        raise ValueError(
            f"The plot path {path} is not a .png, .svg or .pdf file. Pass one that is."
        )
    validate_output_path(path, inputs)


@contextlib.contextmanager
def create_plot(
    path: PathLike, width: float, height: float, label_text: str = ""
) -> Iterator["Axes"]:
    """Yield the axes of a new figure, then save it at `path`. No display is required.

    Args:
        path: A `.png`, `.svg` or `.pdf` file.
        width: The figure's width in inches.
        height: The figure's height in inches.
        label_text: The characters of the labels, for which fonts are selected.
    """
    validate_plot_path(path)
    import matplotlib
    from matplotlib.figure import Figure

    # Labels are never parsed as TeX. An SVG stores them as text, and its viewer selects the fonts.
    settings: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
    if Path(path).suffix.lower() != ".svg":
        settings["font.family"] = _select_font_families(label_text, path)
    with matplotlib.rc_context(settings), write_atomically(path) as temporary_path:
        figure = Figure((width, height))
        yield figure.subplots()
        figure.savefig(temporary_path, dpi=_DOTS_PER_INCH, bbox_inches="tight")


def _select_font_families(text: str, path: PathLike) -> list[str]:
    """Return the default font family, followed by installed ones with the glyphs that it lacks."""
    from matplotlib import font_manager

    default_family = font_manager.FontProperties().get_name()
    # The "Last Resort" font maps every code point to a placeholder glyph.
    installed = [name for name in font_manager.get_font_names() if "Last Resort" not in name]
    selected: list[str] = []
    missing = set(map(ord, text))
    for family in [default_family, *sorted(installed)]:
        font_path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        covered = set(filter(font_manager.get_font(font_path).get_char_index, missing))
        if covered or not selected:
            selected.append(family)
        missing -= covered
        if not missing:
            return selected
    raise ValueError(
        f"The plot {path} needs a glyph for U+{min(missing):04X}, which none of matplotlib's fonts "
        "has. Save it as .svg, or install a font for that script and clear matplotlib's cache."
    )
