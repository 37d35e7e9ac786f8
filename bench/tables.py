"""Markdown tables."""

from collections.abc import Mapping, Sequence


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(rows: Sequence[Mapping[str, str]]) -> str:
    columns = dict.fromkeys(name for row in rows for name in row)
    widths = {name: max(len(name), *(len(row.get(name, "")) for row in rows)) for name in columns}
    first = next(iter(columns))

    def line(row: Mapping[str, str]) -> str:
        pad = {name: str.ljust if name == first else str.rjust for name in columns}
        return "| " + " | ".join(pad[c](row.get(c, ""), widths[c]) for c in columns) + " |"

    rule = {name: "-" * (widths[name] - 1) + ("-" if name == first else ":") for name in columns}
    return "\n".join(map(line, [{name: name for name in columns}, rule, *rows]))
