"""The settings of each preset, and the credit for each data source."""

import tomllib
from pathlib import Path

PRESET_DIRECTORY = Path(__file__).parents[1] / "keras_nplm" / "presets"
PRESETS = tomllib.loads(Path(__file__).with_name("presets.toml").read_text("utf-8"))
CREDITS = tomllib.loads(Path(__file__).with_name("credits.toml").read_text("utf-8"))
