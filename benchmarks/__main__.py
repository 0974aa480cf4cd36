import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import run_benchmark

NAMES = ("startup", "scoring", "reading", "preparing", "crf", "tagging", "deploying", "training", "device")
# These train whole models, and run only when named.
LONG = ("accuracy:wnut17", "accuracy:bc5cdr", "distilling", "plain")
LONG += tuple(f"architectures:{group}" for group in ("classic", "views", "segments", "roles"))
LONG += tuple(f"labelling:{part}" for part in ("confidence", "audit", "suggest", "partial", "nested"))
PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("benchmarks.md", "architectures.md")]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time hf_tagger beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES + LONG)}")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/")
    options = parser.parse_args()
    if unknown := set(options.names) - {*NAMES, *LONG}:
        parser.error(f"no benchmark {unknown.pop()!r}")

    for name in options.names or NAMES:
        try:
            # A new process each, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                header, *rows = pool.submit(run_benchmark, name).result()
        except FileNotFoundError as error:
            print(f"{name}: skipped, as {error}", file=sys.stderr)
            continue
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        print(f"{name}\n\n{table}", flush=True)
        for page in PAGES if options.write else ():
            before, mark, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
            if mark:
                page.write_text(before + mark + table + rest[rest.index("<!-- end -->") :], "utf-8")


if __name__ == "__main__":
    main()
