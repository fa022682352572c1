#!/usr/bin/env python3
"""Draws the manual's two charts. It needs matplotlib.

    chart.py speed RATIOS.json OUT.svg     from compare.py --json
    chart.py database DEMO.txt OUT.svg     from what scripts/demo prints
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

OURS, THEIRS = "#1b6ca8", "#c8553d"


def draw_speed(axes: Any, text: str) -> None:
    ratios = json.loads(text)["speed"]
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color=OURS), fmt=" %.1fx")
    axes.axvline(1, color=THEIRS, label="memcached")
    axes.set_title("Operations per CPU second, as a multiple of tuned memcached's")


def draw_database(axes: Any, text: str) -> None:
    scenarios = re.findall(r"(?m)^(A .*)\n  without \D+\d+ +(\d+).*\n  (with \D+?) +\d+ +(\d+)",
                           text)[:3]
    rows = range(len(scenarios))
    without = axes.barh([row - 0.2 for row in rows], [int(found[1]) for found in scenarios], 0.4,
                        color=THEIRS, label="plain look-aside")
    remedied = axes.barh([row + 0.2 for row in rows], [int(found[3]) for found in scenarios], 0.4,
                         color=OURS, label="memlease")
    axes.bar_label(without, padding=3)
    axes.bar_label(remedied, [f"{found[3]}, {found[2]}" for found in scenarios], padding=3)
    axes.set_yticks(rows, [found[0] for found in scenarios])
    axes.set_title("Reads that reach the database")


def main(kind: str, source: str, target: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "memlease"})
    figure, axes = plt.subplots(figsize=(7.5, 4 if kind == "speed" else 2.6), layout="constrained")
    {"speed": draw_speed, "database": draw_database}[kind](axes, Path(source).read_text())
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(target, metadata={"Date": None} if target.endswith(".svg") else {})


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
