"""Lists the examples, without importing them."""

import argparse
import ast
from pathlib import Path


def main() -> None:
    argparse.ArgumentParser("python -m treadle.examples", description=__doc__).parse_args()
    summaries = {
        f"{path.parent.name}.{path.stem}": ast.get_docstring(ast.parse(path.read_bytes())) or ""
        for path in sorted(Path(__file__).parent.glob("*/example_*.py"))
    }
    width = max(map(len, summaries), default=0)
    print("Run one with: python -m treadle.examples.NAME [--help]\n")
    for name, summary in summaries.items():
        print(f"  {name:{width}}  " + summary.partition("\n")[0])


if __name__ == "__main__":
    main()
