"""`perword demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def demo(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where to write.")] = Path("demo"),
    model: Annotated[str, Option(metavar="NAME", help="A Hugging Face name or a folder.")] = "gpt2",
) -> None:
    """Score bundled texts, simulate readers with a known effect, and recover it."""
    from perword import demo
    from perword.cli.outputs import deliver
    from perword.files import make_folder

    make_folder(folder)
    report, readings = folder / "report.html", folder / "simulated_readings.csv"
    demo.require_own_outputs(report, readings)
    result = demo.run(model)
    deliver(result, False, report, {readings: result.analysis.dataset.corpus.table()})
    print("\nSlopes in ms: simulated, recovered, and its 95% interval")
    for term, simulated, estimate, lower, upper in demo.recovery(result).iter_rows():
        print(f"  {term:18} {simulated:5.2f}  {estimate:5.2f} ({lower:.2f} to {upper:.2f})")
    print(f"\nWrote {readings} and {report}. Open the report in a browser.")
