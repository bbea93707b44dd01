"""`nplm explain`."""

import click

from keras_nplm.cli.arguments import list_model_files, load_language_model
from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import escape_control_characters, print_json


@click.command("explain")
@click.argument("model")
@click.argument("text")
@click.option("--word", help="Explain this word instead of the most probable suggestions.")
@click.option("-k", default=3, type=click.IntRange(1), help="The maximum number of suggestions.")
@click.option(
    "--smooth-samples",
    default=32,
    show_default=True,
    help="The number of noisy gradients that SmoothGrad averages. 0 gives plain saliency.",
)
@click.option("-o", "--output", metavar="OUT.png", help="Save a heat map: .png, .svg or .pdf.")
@json_option
def run_explain(
    model: str,
    text: str,
    word: str | None,
    k: int,
    smooth_samples: int,
    output: str | None,
    as_json: bool,
) -> None:
    """Print the effect of each word of TEXT, the text before the cursor, on each suggestion."""
    from keras_nplm.explain.plots import validate_plot_path

    if output is not None:
        validate_plot_path(output, list_model_files(model))
    language_model = load_language_model(model, needs_tensorflow=True)
    explanation = language_model.explain(text, word, k=k, smooth_samples=smooth_samples)
    if output is not None:
        explanation.save_plot(output)
    if as_json:
        suggestions = [suggestion._asdict() for suggestion in explanation.suggestions]
        return print_json({**explanation._asdict(), "suggestions": suggestions})
    columns = []
    for suggestion in explanation.suggestions:
        effects = [f"{effect:+z.2f}" for effect in suggestion.effects]
        probability = f"{100 * suggestion.probability:.3g}%"
        columns.append(_align_right([suggestion.word, probability, *effects]))
    for label, *cells in zip(["", "", *explanation.context], *columns, strict=True):
        click.echo("  ".join([*cells, escape_control_characters(label)]).rstrip())


def _align_right(cells: list[str]) -> list[str]:
    """Escape `cells`, and pad them on the left to one width in terminal columns."""
    import wcwidth

    cells = list(map(escape_control_characters, cells))
    column_width = max(map(wcwidth.width, cells))
    return [wcwidth.rjust(cell, column_width) for cell in cells]
