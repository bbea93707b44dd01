"""`nplm evaluate`."""

from typing import Any

import click

from keras_nplm.cli.arguments import is_tflite, load_keyboard, load_language_model
from keras_nplm.cli.options import json_option, layout_option, network_only_option, reader_options
from keras_nplm.cli.output import print_report
from keras_nplm.presets import PRESET_NAMES


@click.command("evaluate")
@click.argument("model")
@click.argument("text")
@click.option(
    "--typing", is_flag=True, help="Measure keystroke savings and calibration by simulated typing."
)
@click.option("--learn", is_flag=True, help="With --typing: learn each line after it is scored.")
@click.option(
    "--plot",
    metavar="FILE",
    help="With --typing: save the reliability diagram as a .png, .svg or .pdf file.",
)
@click.option(
    "--simulate-touches",
    is_flag=True,
    help="Measure the word error rate after autocorrection, on simulated touches that miss keys.",
)
@click.option(
    "--noise-level",
    type=click.Choice(["low", "high"]),
    help="With --simulate-touches: the spread of the touches. Default: high.",
)
@click.option(
    "--touch-points/--no-touch-points",
    "use_touch_points",
    default=None,
    help="With --simulate-touches: whether MODEL gets the touch points, as by default, or only "
    "the letters.",
)
@layout_option
@network_only_option
@reader_options
@json_option
def run_evaluate(
    model: str,
    text: str,
    typing: bool,
    learn: bool,
    plot: str | None,
    simulate_touches: bool,
    network_only: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure the perplexity, keystroke savings or word error rate of MODEL on the file TEXT.

    A .tflite file gives no perplexity, nor does a preset with --typing or --simulate-touches.
    --noise-level, --no-touch-points and --layout imply --simulate-touches.
    """
    from keras_nplm.evaluation.calibration import Calibration
    from keras_nplm.evaluation.keystroke_savings import evaluate_keyboard
    from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection
    from keras_nplm.explain.plots import validate_plot_path
    from keras_nplm.explain.reliability import plot_reliability
    from keras_nplm.runtime.layouts import load_layout
    from keras_nplm.text.readers import open_text

    touch_options = {
        name: value
        for name in ("layout", "noise_level", "use_touch_points")
        if (value := options.pop(name)) is not None
    }
    # A wrong path or layout fails before the model is loaded.
    source = open_text(text, **options)
    input_paths = source.list_files()
    if plot:
        validate_plot_path(plot, input_paths)
    if "layout" in touch_options:
        touch_options["layout"] = load_layout(touch_options["layout"])
    typing = typing or learn or bool(plot)
    simulate_touches = simulate_touches or bool(touch_options)
    needs_keyboard = typing or simulate_touches
    if is_tflite(model) or (needs_keyboard and model in PRESET_NAMES):
        keyboard = load_keyboard(model)
        metrics: dict[str, float] = {}
        # Standard input can be read only once.
        lines = list(source.read_lines()) if typing and simulate_touches else source.read_lines()
        if simulate_touches:  # This runs first, so that the keyboard has not learned the text.
            metrics |= evaluate_autocorrection(keyboard, lines, **touch_options)
        if typing or not simulate_touches:
            metrics |= evaluate_keyboard(keyboard, lines, learn, calibration := Calibration())
            if plot:
                plot_reliability(calibration, plot)
    else:
        if plot:
            options |= {"plot": plot}
        if simulate_touches:
            options |= {"simulate_touches": True, **touch_options}
        metrics = load_language_model(model, needs_tensorflow=needs_keyboard).evaluate(
            text, typing=typing, learn=learn, network_only=network_only, **options
        )
    print_report(metrics, as_json)
