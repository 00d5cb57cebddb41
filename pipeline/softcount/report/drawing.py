"""Figures laid out as lines, boxes and text, which page.html turns into SVG."""

from dataclasses import dataclass, field
from functools import singledispatch

import numpy as np

from softcount.report.figures import ClusterTree, Curve, Dependencies, Grid, Intervals, Node, Parse, Series

LETTER = 6.8  # pixels, on average, at the figures' size of type
LINE = 20
LONGEST_LABEL = 28


@dataclass
class Drawing:
    """Each shape is an SVG element's name, its attributes and its text."""

    title: str
    width: float
    height: float
    caption: str = ""
    shapes: list[tuple[str, dict[str, object], str]] = field(default_factory=list)

    def line(self, *points: tuple[float, float], style: str = "branch") -> None:
        self.shapes.append(
            ("polyline", {"points": " ".join(f"{x:.1f},{y:.1f}" for x, y in points), "class": style}, "")
        )

    def dot(self, x: float, y: float, style: str = "dot") -> None:
        self.shapes.append(("circle", {"cx": f"{x:.1f}", "cy": f"{y:.1f}", "r": 3, "class": style}, ""))

    def box(self, x: float, y: float, size: float, shade: float) -> None:
        self.shapes.append(
            ("rect", {"x": x, "y": y, "width": size, "height": size, "fill-opacity": f"{shade:.2f}"}, "")
        )

    def text(self, x: float, y: float, text: str, style: str = "middle", turn: int = 0) -> None:
        self.shapes.append(("text", {"transform": f"translate({x:.1f} {y:.1f}) rotate({turn})", "class": style}, text))


@singledispatch
def draw(figure: object) -> Drawing:
    raise TypeError(f"A {type(figure).__name__} is no figure.")


@draw.register
def _curve(curve: Curve) -> Drawing:
    legend = f"Dashed: {curve.reference_name}." if curve.reference else ""
    drawing = Drawing(curve.title, 420, 240, f"{legend} {curve.caption}".strip())
    xs, ys = np.array([*curve.points, *curve.reference], float).T
    across = _ticks(xs.min(), xs.max(), whole=bool((xs % 1 == 0).all()) and xs.max() > 1)
    up = _ticks(ys.min(), ys.max())

    def at(x: float, y: float) -> tuple[float, float]:
        return float(np.interp(x, across[[0, -1]], (80, 405))), float(np.interp(y, up[[0, -1]], (195, 10)))

    for y in up:
        drawing.line(at(across[0], y), at(across[-1], y), style="rule")
        drawing.text(72, at(0, y)[1], f"{100 * y:.4g}%" if curve.shares else f"{y:,.9g}", "end")
    for x in across:
        drawing.text(at(x, 0)[0], 210, f"{x:.6g}")
    drawing.text(242, 230, curve.x)
    drawing.line(*(at(*point) for point in curve.reference), style="reference")
    drawing.line(*(at(*point) for point in curve.points), style="curve")
    for point in curve.points if len(curve.points) <= 30 else ():
        drawing.dot(*at(*point))
    return drawing


@draw.register
def _intervals(figure: Intervals) -> Drawing:
    names = [_shortened(one.name, 2 * LONGEST_LABEL) for one in figure.estimates]
    left, bottom = LETTER * max(map(len, names)) + 24, LINE * (len(names) + 0.5)
    drawing = Drawing(figure.title, left + 420, bottom + LINE, figure.caption)
    ends = np.array([one.interval for one in figure.estimates])
    ticks = _ticks(ends.min(), ends.max())

    def across(share: float) -> float:
        return float(np.interp(share, ticks[[0, -1]], (left, left + 400)))

    for tick in ticks:
        drawing.line((across(tick), 0), (across(tick), bottom), style="rule")
        drawing.text(across(tick), bottom + LINE / 2, f"{100 * tick:.4g}%")
    for row, one in enumerate(figure.estimates):
        y, is_faint = LINE * (row + 0.75), not one.chosen and any(other.chosen for other in figure.estimates)
        drawing.text(left - 10, y, names[row], "end bold" if one.chosen else "end")
        drawing.line(*((across(end), y) for end in one.interval), style="branch" if is_faint else "curve")
        drawing.dot(across(one.value), y, "dot plain" if is_faint else "dot")
    return drawing


@draw.register
def _series(series: Series) -> Drawing:
    drawing = Drawing(series.title, 420, 225, series.caption)
    xs = np.interp(series.days, (series.days[0], series.days[-1] + 1e-9), (70, 385))
    values = np.array([(one.value, *one.interval) for one in series.estimates])
    up = _ticks(0, values.max())
    shares, lows, highs = np.interp(values, up[[0, -1]], (195, 10)).T
    for tick, y in zip(up, np.linspace(195, 10, len(up)), strict=True):
        drawing.line((50, y), (405, y), style="rule")
        drawing.text(44, y, f"{100 * tick:.4g}%", "end")
    drawing.line(*zip(xs, lows, strict=True), *zip(xs[::-1], highs[::-1], strict=True), (xs[0], lows[0]), style="band")
    drawing.line(*zip(xs, shares, strict=True), style="curve")
    free = 0.0  # from where the next period can be named
    for x, y, one in zip(xs, shares, series.estimates, strict=True):
        if len(xs) <= 40:
            drawing.dot(x, y)
        if x >= free:
            drawing.line((x, 195), (x, 200))
            drawing.text(x, 210, one.name)
            free = x + LETTER * len(one.name) + 12
    return drawing


@draw.register
def _grid(grid: Grid) -> Drawing:
    rows, columns = ([_shortened(name) for name in names] for names in (grid.rows, grid.columns))
    size = max(LINE, round(LETTER * max((len(cell.text) for cell in grid.cells.values()), default=0)) + 8)
    left, slant = LETTER * max(map(len, rows)) + 16, 0.75 * LETTER * max(map(len, columns)) + 20
    drawing = Drawing(grid.title, left + size * len(columns) + slant, slant + size * len(rows) + 2, grid.caption)
    for row, name in enumerate(rows):
        drawing.text(left - 8, slant + size * (row + 0.5), name, "end")
        for column in range(len(columns)):
            x, y, cell = left + size * column, slant + size * row, grid.cells.get((row, column))
            drawing.box(x, y, size, cell.shade if cell else 0)
            if cell and cell.text:
                drawing.text(x + size / 2, y + size / 2, cell.text, "middle light" if cell.shade > 0.6 else "middle")
    for column, name in enumerate(columns):
        drawing.text(left + size * (column + 0.5), slant - 8, name, "start", -45)
    return drawing


@draw.register
def _dendrogram(figure: ClusterTree) -> Drawing:
    leaves, tallest = _leaves(figure.root), _height(figure.root) or 1
    drawing = Drawing(figure.title, 260 + LETTER * max(len(leaf.label) for leaf in leaves), 0, figure.caption)

    def place(node: Node) -> tuple[float, float]:
        x = 245 - 240 * _height(node) / tallest
        if not node.children:
            drawing.height += LINE
            drawing.text(253, drawing.height - LINE / 2, node.label, "start")
            return 245, drawing.height - LINE / 2
        ends = [place(child) for child in node.children]
        middle = (ends[0][1] + ends[-1][1]) / 2
        for end in ends:
            drawing.line((x, middle), (x, end[1]), end)
        return x, middle

    place(figure.root)
    return drawing


@draw.register
def _parse(figure: Parse) -> Drawing:
    levels = _height(figure.root)
    drawing = Drawing(figure.title, 0, 2 * LINE * levels + LINE)

    def place(node: Node, room: float = 0) -> tuple[float, float]:
        """Draw a subtree and return its root's position. `room` is the width of the labels straight above it."""
        y, room = LINE / 2 + 2 * LINE * (levels - _height(node)), max(room, LETTER * len(node.label) + 16)
        if not node.children:
            drawing.width += room
            drawing.text(drawing.width - room / 2, y, node.label, "middle bold")
            return drawing.width - room / 2, y
        ends = [place(child, room if len(node.children) == 1 else 0) for child in node.children]
        x = (ends[0][0] + ends[-1][0]) / 2
        drawing.text(x, y, node.label)
        for below, level in ends:
            drawing.line((x, y + 8), (below, y + 2 * LINE - 12), (below, level - 9))
        return x, y

    place(figure.root)
    return drawing


@draw.register
def _dependencies(figure: Dependencies) -> Drawing:
    words = figure.words
    texts = [[_shortened(text) for text in (word.text, word.tag, word.relation)] for word in words]
    widths = np.array([LETTER * max(map(len, three)) + 20 for three in texts])
    middles = np.cumsum(widths) - widths / 2
    spans = {at: sorted((at, word.head - 1)) for at, word in enumerate(words) if word.head}
    levels, over_gaps = {}, np.zeros(len(words))  # An arc lies above the shorter ones that it overlaps.
    for at, (start, stop) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        levels[at] = over_gaps[start:stop] = over_gaps[start:stop].max() + 1
    floor = LINE * (over_gaps.max() + 2)
    drawing = Drawing(figure.title, widths.sum(), floor + 2.5 * LINE, figure.caption)
    for at, (word, (text, tag, relation), x) in enumerate(zip(words, texts, middles, strict=True)):
        style = "reference" if word.wrong else "branch"
        if word.head:
            y, side = floor - LINE * levels[at], np.sign(at + 1 - word.head)
            start = middles[word.head - 1] + side * (4 + 12 / levels[at])
            drawing.line((start, floor), (start, y), (x, y), (x, floor), style=style)
            drawing.text((start + x) / 2, y - 7, relation)
        else:
            drawing.line((x, LINE), (x, floor), style=style)
            drawing.text(x, LINE / 2, relation)
        drawing.line((x - 3, floor - 6), (x, floor), (x + 3, floor - 6))
        drawing.text(x, floor + 0.6 * LINE, text, "middle bold")
        drawing.text(x, floor + 1.5 * LINE, tag)
    return drawing


def _ticks(low: float, high: float, whole: bool = False) -> np.ndarray:
    """A few round numbers that enclose the range."""
    rough = max(high - low, abs(high) * 1e-6, 1e-9) / 5 if high > low else abs(high) / 10 or 1
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
    step = max(float(steps[steps >= rough][0]), whole)
    first = np.floor(low / step + 1e-9)
    return np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1) * step


def _leaves(node: Node) -> list[Node]:
    return [leaf for child in node.children for leaf in _leaves(child)] or [node]


def _height(node: Node) -> float:
    if node.height is not None:
        return node.height
    return max((1 + _height(child) for child in node.children), default=0)


def _shortened(label: str, longest: int = LONGEST_LABEL) -> str:
    return label if len(label) <= longest else label[: longest - 1] + "…"
