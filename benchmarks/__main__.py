"""Every benchmark in turn, each in a process of its own so that none inherits another's memory or threads."""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    modules = sorted(Path(__file__).parent.glob("[!_]*.py"))
    every = [module.stem for module in modules if '__name__ == "__main__"' in module.read_text(encoding="utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these, of: {', '.join(every)}")
    names = parser.parse_args().names or every
    if unknown := [name for name in names if name not in every]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(every)}")
    if failed := [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])]:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
