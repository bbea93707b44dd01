"""The presets' word error rates after autocorrection, in percent, on simulated touches."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

from common import print_table

from keras_nplm import Keyboard
from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection
from keras_nplm.text.readers import open_text

# Each column's preset, corpus, layout and line count. The first four are those on which AOSP was
# measured, and `None` is the preset's own layout.
COLUMNS = [
    ("en", "aac-en", "qwerty", None),
    ("en", "mixed-en", "qwerty", 400),
    ("de", "everyday-de", "qwertz", 600),
    ("fr", "everyday-fr", "azerty", 600),
    *((name, f"everyday-{name}", None, 600) for name in ("es", "pt", "it", "nl", "ru")),
    ("en_tiny", "aac-en", "qwerty", None),
    ("en_tiny", "mixed-en", "qwerty", 400),
]
CONDITIONS = {
    "High noise": {"noise_level": "high"},
    "High noise without touch points": {"noise_level": "high", "use_touch_points": False},
    "Low noise": {"noise_level": "low"},
}
METRIC_LABELS = {
    "uncorrected_error_rate": "word errors as typed",
    "word_error_rate": "word errors after autocorrection",
    "false_correction_rate": "false corrections",
}


def generate_rows(data_directory: Path, split: str) -> Iterator[list[str]]:
    """Yield a table row for each condition and metric."""
    columns = []
    for preset, corpus, layout, line_count in COLUMNS:
        lines = open_text(data_directory / corpus / f"{split}.txt").read_lines()
        columns.append((Keyboard(preset, layout=layout), [*itertools.islice(lines, line_count)]))
    for condition, options in CONDITIONS.items():
        results = [evaluate_autocorrection(*column, **options) for column in columns]
        for metric, label in METRIC_LABELS.items():
            yield [f"{condition}: {label}", *(f"{result[metric]:.2f}" for result in results)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data_directory",
        type=Path,
        help="contains the corpora aac-en, mixed-en, and everyday-LANGUAGE of each other preset",
    )
    parser.add_argument(
        "--split", choices=["test", "valid"], default="test", help="the file of each corpus"
    )
    arguments = parser.parse_args()
    header = ["Percent", *(f"`{preset}` on `{corpus}`" for preset, corpus, *_ in COLUMNS)]
    print_table(header, generate_rows(arguments.data_directory, arguments.split))


if __name__ == "__main__":
    main()
