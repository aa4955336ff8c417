"""The time of every command and API call, on a small run and a large one, beside a release's.

    python benchmarks/every_command.py FOLDER [--release CHECKOUT] [--size large] [--only WORD,...]

FOLDER keeps the runs. CHECKOUT is another version's source, which runs on the same packages; what
it lacks is left blank. Cases run in order, and later ones read the runs of earlier ones. One that
leaves its run as it was is timed three times, and the median is shown. CPU time includes Ray's.
The two versions take turns on the machine, whose speed may drift in the course of a long case.
"""

import argparse
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from commands import ORCHESTRATE, Job, in_turns, timed

ROOT = Path(__file__).resolve().parent.parent
#: Our seconds and the release's, in the ratio that is aimed for, so that the two end together.
TURNS = (5.0, 10.0)
#: The large run is the default grid.
SIZES = {
    "small": {"preset": "smoke", "tasks": "--tasks ball-catch", "reaches": 100},
    "large": {"preset": "standard", "tasks": "", "reaches": 3000},
}
GRID = "full-grid --preset {preset} {tasks} --out run"
ONE = "full-grid --preset {preset} --seed 10 --robots panda,ur10 --sources panda --delays 0"
ONE += " --delay-modes unaware --out other"
CATCH = f"{ONE} --tasks ball-catch"
CELL = "run --task ball-catch --source panda --target ur10"


class Case(NamedTuple):
    #: Arguments of `orchestrate`, or a Python expression that begins with `api.`.
    call: str
    repeats: int = 3
    #: Whether the first release can do it.
    released: bool = True


CASES = {
    "help": Case("--help"),
    "dry-run, new": Case(f"{GRID} --dry-run"),
    "grid": Case(GRID, 1),
    "dry-run, finished": Case(f"{GRID} --dry-run"),
    "rerun": Case(GRID),
    "status": Case("status run"),
    "list": Case("list run", released=False),
    "export": Case("export run"),
    "export csv": Case("export run --format csv"),
    "export episodes": Case("export run --table episodes --format csv", released=False),
    "compare": Case("compare run --by delay_mode", released=False),
    "report": Case("report run --output report.html"),
    "render": Case(f"render {CELL} --output film.mp4", 1),
    "policy export": Case(f"policy export {CELL} --output policy"),
    "gc": Case("gc run --dry-run"),
    "robot check": Case("robot check arm.urdf"),
    "dataset goals": Case("dataset goals --robot ur10 --count {reaches}"),
    "dataset import": Case(
        "dataset import reaches.csv --robot ur10 --count {reaches} --output set"
    ),
    "api load_results": Case("api.load_results('run')"),
    "api list_grids": Case("api.list_grids('run')", released=False),
    "api compare": Case("api.compare(['run'], 'delay_mode')", released=False),
    "api load_policy": Case("api.load_policy('run', 'ball-catch', 'panda', 'ur10')"),
    "api make_env": Case("api.make_env('ball-catch').reset()"),
    "api make_vector_env": Case(
        "api.make_vector_env('ball-catch', count=64).reset()", released=False
    ),
    "api evaluate_policy": Case(
        "api.evaluate_policy(lambda seen: 0 * seen[:, :3], 'run', 'ball-catch', 'panda', 'still')",
        1,
        released=False,
    ),
    "api run_grid": Case("api.run_grid(preset='smoke', tasks='ball-catch', out='by-api')", 1),
    "api run_identify": Case("api.run_identify(preset='smoke', out='identify-by-api')", 1),
    "methods": Case(f"{CATCH} --methods latent,cartesian,bam,scratch,naive", 1),
    "methods, newer": Case(f"{CATCH} --methods linear,invariant,modular", 1, released=False),
    "align dtw": Case(f"{CATCH} --align dtw", 1),
    "align, newer": Case(f"{CATCH} --align unpaired,adversarial", 1, released=False),
    "sweep": Case(f"{CATCH} --sweep evaluation.latency=0,0.05,0.1", 1, released=False),
    "setup bench": Case(f"{ONE} --setup bench --tasks peg-insertion", 1, released=False),
    "setup desk": Case(f"{ONE} --setup desk --tasks peg-insertion", 1, released=False),
    "identify": Case("identify --preset {preset} --seed 10 --out identify", 1),
}


def make_inputs(folder: Path, reaches: int) -> None:
    """An arm's description and a recording, as a user would bring them."""
    sys.path.insert(0, str(ROOT))
    from tests.support import urdf

    (folder / "arm.urdf").write_text(urdf())
    recorder = ROOT / "examples" / "pretend_recordings.py"
    timed([sys.executable, str(recorder), "ur10", "reaches.csv", str(reaches)], folder)


def measure(case: Case, size: dict[str, object], sources: dict[Path, Path]) -> list[float]:
    """The median seconds on the clock, and of the CPU, for each of `sources` in its folder."""
    call = case.call.format(**size)
    command = [ORCHESTRATE, *call.split()]
    if call.startswith("api."):
        command = [sys.executable, "-c", f"from orchestrator import api; {call}"]
    rows = []
    for _ in range(case.repeats):
        jobs = [Job(command, folder, PYTHONPATH=str(code)) for folder, code in sources.items()]
        costs = in_turns(jobs, TURNS[: len(jobs)])
        rows.append([seconds for cost in costs for seconds in (cost.wall_s, cost.cpu_s)])
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--only", default="", help="the cases whose names begin with one of these")
    options = parser.parse_args()
    size = SIZES[options.size]
    ours = {options.folder / "ours": ROOT}
    both = ours | (
        {options.folder / "release": options.release.resolve()} if options.release else {}
    )
    for folder in both:
        folder.mkdir(parents=True, exist_ok=True)
        make_inputs(folder, size["reaches"])
    columns = ("s", "CPU s", "release s", "CPU s", "speed-up", "in CPU")
    print(f"{'':20}", *(f"{column:>9}" for column in columns[: 6 if options.release else 2]))
    for name, case in CASES.items():
        if name.startswith(tuple(options.only.split(","))):
            row = measure(case, size, both if case.released else ours)
            if options.release and case.released:
                row += [row[2] / row[0], row[3] / row[1]]
            print(f"{name:20}", *(f"{value:9.2f}" for value in row), flush=True)


if __name__ == "__main__":
    main()
