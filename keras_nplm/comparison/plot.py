"""Plots the differences of a comparison."""

from collections.abc import Mapping
from typing import Any

from keras_nplm.comparison.bootstrap import CONFIDENCE_LEVEL
from keras_nplm.comparison.measurement import METRICS
from keras_nplm.explain.plots import create_plot
from keras_nplm.utils.paths import PathLike

_COLORS = {"first": "tab:red", "second": "tab:green", None: "tab:gray"}


def plot_comparison(result: Mapping[str, Any], path: PathLike) -> None:
    """Save each difference in percentage points, with its interval, as a forest plot."""
    rows = {
        metric.label.removesuffix(", %"): result["metrics"][name]
        for name, metric in METRICS.items()
        if name in result["metrics"] and metric.label.endswith("%")
    }
    with create_plot(path, width=6, height=2.8) as axes:
        axes.axvline(0, color="black", linewidth=0.8)
        for index, row in enumerate(rows.values()):
            color = _COLORS[row["better"]]
            axes.plot(row["difference"], index, marker="o", color=color)
            if row["interval"]:
                axes.hlines(index, *row["interval"], color=color)
        labels = [f"{name}\n{r['first']:.1f}% to {r['second']:.1f}%" for name, r in rows.items()]
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(f"Second model minus first, in points ({CONFIDENCE_LEVEL:.0%} interval)")
        axes.set_title("Green: the second is better. Red: the first is.", fontsize="medium")
        axes.grid(axis="x", alpha=0.3)
