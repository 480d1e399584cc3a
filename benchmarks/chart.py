"""One chart of the peers' times over cliquefit's."""

from benchmarks import report


def draw(panels, path):
    """`panels` is title → label → ratio. Bars start at 1, so where a peer wins they point left."""
    try:
        from matplotlib import pyplot
    except ImportError:
        report.left_out("matplotlib, which draws the chart,")
        return
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    heights = [len(ratios) + 1 for ratios in panels.values()]
    size = (11, 0.8 + 0.22 * sum(heights))
    figure, grid = pyplot.subplots(
        len(panels), sharex=True, squeeze=False, figsize=size, height_ratios=heights, layout="constrained"
    )
    for axes, (title, ratios) in zip(grid.flat, panels.items(), strict=True):
        values = list(ratios.values())
        colours = ["tab:blue" if value >= 1 else "tab:orange" for value in values]
        bars = axes.barh(list(ratios), [value - 1 for value in values], left=1, color=colours)
        axes.bar_label(bars, [f"{report.ratio(value)}×" for value in values], padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", ylim=(len(values) - 0.4, -0.6))
        axes.set_title(title, loc="left", fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
    every = [1, *(value for ratios in panels.values() for value in ratios.values())]
    axes.set(xlabel="The peer's time over cliquefit's", xlim=(min(every) / 20, max(every) * 20))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
    report.paragraph(f"![The peers' times over cliquefit's]({path})")
