"""Draws a table as a row of small bar charts, one for each line."""

from pathlib import Path

from matplotlib.figure import Figure

_OURS, _THEIRS = "#d98e04", "#a8adb5"


def bars(path: Path, lines: list[str], figures: dict[str, list[float]]) -> None:
    """The first entry of `figures` is Waggle's."""
    figure = Figure(figsize=(2.5 * len(lines) + 1, 1.9), layout="constrained")
    colours = [_OURS] + [_THEIRS] * (len(figures) - 1)
    panels = figure.subplots(1, len(lines), sharey=True)
    for number, (line, panel) in enumerate(zip(lines, panels, strict=True)):
        values = [each[number] for each in figures.values()]
        drawn = panel.barh(list(figures), values, color=colours)
        panel.bar_label(drawn, [f"{each:,.{int(each < 100)}f}" for each in values], padding=3)
        panel.set(xlim=(0, max(values) * 1.35), xticks=[])
        panel.set_title(line, loc="left", fontsize=10)
        panel.spines[:].set_visible(False)
        panel.tick_params(length=0)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=120)
