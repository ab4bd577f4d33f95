"""Time every command and Python call on simulated inputs of three sizes, with peak memory.

    python benchmarks/commands.py [ROW ...] [--sizes small usual tenfold] [--inputs FOLDER]

A command runs in a process of its own: first with an empty cache, and then again. The Python calls
share a session that has imported perword and loaded the models, and each has an empty cache.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command_rows import MODEL, ROWS, SIZES

SCRIPT = Path(__file__).resolve()
PERWORD = [sys.executable, "-m", "perword"]
WARM_UP = "warm-up"


def prepare(root, sizes, names, seed):
    """In other processes, because a child's peak memory starts from its parent's."""
    wanted = {size: (size, seed) for size in sizes} | {WARM_UP: ("small", seed + 1)}
    for folder, (size, its_seed) in wanted.items():
        if not (root / folder).exists():
            script = SCRIPT.with_name("command_inputs.py")
            subprocess.run([sys.executable, script, root / folder, size, str(its_seed)], check=True)
    if "parse" in names and not (root / "grammar").exists():
        start_afresh(root / WARM_UP)
        run_command("train grammar texts.ptb --size tiny --steps 100 -o ../grammar")


def start_afresh(folder):
    os.chdir(folder)
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    os.environ["PERWORD_CACHE"] = str(folder / "out" / "cache")


def run_command(command):
    """Its seconds, and its peak memory in GB."""
    with tempfile.TemporaryFile("w+") as notes:
        start = time.perf_counter()
        arguments = [*PERWORD, *shlex.split(command)]
        child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=notes)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            notes.seek(0)
            sys.exit(f"perword {command} failed:\n{notes.read()}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def serve_calls(root):
    """Answer each line that names a folder and a row with the seconds of that row's call."""
    import perword as pw

    names = {"pw": pw, "model": pw.model(MODEL)}
    if (root / "grammar").exists():
        names["grammar"] = pw.model(root / "grammar")
    for line in sys.stdin:
        folder, name = line.split()
        start_afresh(root / folder)
        start = time.perf_counter()
        eval(ROWS[name].call, names)
        print(time.perf_counter() - start, flush=True)


def time_call(session, folder, name):
    print(folder, name, file=session.stdin, flush=True)
    answer = session.stdout.readline()
    return float(answer) if answer else sys.exit(f"{ROWS[name].call} failed.")


def time_row(root, name, sizes, session):
    """The cells of a row, each with a figure for each size."""
    row, figures = ROWS[name], []
    if row.call and session:
        time_call(session, WARM_UP, name)
    for size in sizes if row.sized else sizes[:1]:
        start_afresh(root / size)
        first, peak = run_command(row.command)
        again = run_command(row.command)[0] if row.cached else None
        call = time_call(session, size, name) if row.call and session else None
        figures.append((first, again, call, peak))
    return [" / ".join(map(shown, cell)) if cell[0] else "" for cell in zip(*figures, strict=True)]


def shown(figure):
    return f"{max(figure, 0.01):.{2 if figure < 0.995 else 1 if figure < 9.95 else 0}f}"


def print_table(root, options):
    names = options.rows or list(ROWS)
    prepare(root, options.sizes, names, options.seed)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, SCRIPT, "--serve", root], text=True, **pipes) as session:
        print(f"Each cell is {' / '.join(options.sizes)}.\n")
        print("| Row | First run, s | Again, s | In Python, s | Peak memory, GB |")
        print("|---|---|---|---|---|")
        for name in names:
            cells = time_row(root, name, options.sizes, None if options.no_calls else session)
            print(f"| {' | '.join([f'`{name}`', *cells])} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=Path, help="keep the inputs here, and reuse any there")
    parser.add_argument("--no-calls", action="store_true", help="time only the commands")
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    if options.serve:
        serve_calls(options.serve)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            print_table((options.inputs or Path(temporary)).resolve(), options)
