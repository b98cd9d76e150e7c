"""Draws docs/peers.svg: python chart.py SOLVE.json SPMV.json > peers.svg.

The files are from `strake-bench solve` and `strake-bench spmv`, on the eight problems.
hypre's times are from peers.json, which says how they were measured.
"""

import json
import sys
from html import escape
from pathlib import Path
from typing import Any

UNIT, LINE, TOP = 80, 26, 40


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def panel(left: int, title: str, ratios: list[float]) -> list[str]:
    parts = [text(left, TOP - 14, title)]
    for line, ratio in enumerate(ratios):
        y = TOP + LINE * line
        size = f'width="{UNIT * ratio:.0f}" height="{LINE - 8}"'
        parts.append(f'<rect x="{left}" y="{y}" {size} fill="#0072b2"/>')
        parts.append(text(left + UNIT * ratio + 6, y + 14, f"{ratio:.2f}×"))
    bottom = TOP + LINE * len(ratios)
    parts.append(f'<path d="M{left + UNIT} {TOP - 4}V{bottom}" stroke="#d55e00"/>')
    return [*parts, text(left + UNIT, bottom + 14, "the peer", "middle")]


def checked_rows(path: str) -> dict[str, Any]:
    run = json.loads(Path(path).read_text())
    if run["status"] != "ok":
        sys.exit(f"{path} has a row that failed its check")
    return {row["input"]: row for row in run["rows"]}


def main(solve_path: str, spmv_path: str) -> None:
    solves, products = checked_rows(solve_path), checked_rows(spmv_path)
    peers = json.loads(Path(__file__).with_name("peers.json").read_text())
    hypre = peers["generators"]["hypre"]["problems"]
    names = [name for name in hypre if name in solves and name in products]
    parts = [
        text(120, TOP + LINE * i + 14, name, "end") for i, name in enumerate(names)
    ]
    speed_ups = [
        hypre[name]["total_ms"] / 1e3 / solves[name]["seconds"] for name in names
    ]
    parts += panel(130, "Set-up plus solve: speed-up over hypre", speed_ups)
    ratios = [products[name]["ratio"] for name in names]
    parts += panel(500, "Product: speed-up over cuSPARSE", ratios)
    height = TOP + LINE * (len(names) + 1) + 1
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {height}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="740" height="{height}" fill="white"/>',
        *parts,
        "</svg>",
        sep="\n",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
