"""`perword cache`."""

from typing import Annotated

import typer

# A trained model may have taken days, so it is deleted only by name.
_CLEARED_BY_DEFAULT = ["results", "downloads"]


def cache(
    action: Annotated[str, typer.Argument(metavar="[show|clear]", help="What to do.")] = "show",
    kinds: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND]...",
            help="results, downloads, models or all. By default, clear keeps trained models.",
        ),
    ] = None,
) -> None:
    """Show or clear what the cache stores.

    Clearing loses only time. Other files in the cache's folder are never touched.
    """
    from rich.filesize import decimal

    from perword.cache import contents, folder
    from perword.errors import require_choice

    require_choice("action", action, ["show", "clear"])
    for kind in kinds or []:
        require_choice("kind", kind, [*contents.SHELVES, "all"])
    if action == "clear":
        chosen = kinds or _CLEARED_BY_DEFAULT
        freed = [contents.clear(kind) for kind in contents.SHELVES if {kind, "all"} & set(chosen)]
        print(f"Freed {decimal(sum(usage.bytes for usage in freed))}.")
        if not kinds and contents.usage("models").entries:
            print("Trained models are kept. To delete them: perword cache clear models")
    print(f"Cache: {folder()}")
    print(f"  {'kind':<10}{'entries':>8}{'size':>11}")
    for kind, shelf in contents.SHELVES.items():
        used = contents.usage(kind)
        print(f"  {kind:<10}{used.entries:>8,}{decimal(used.bytes):>11}  {shelf.description}")
    print("Models from the Hugging Face hub are in the hub's own cache: see `hf cache ls`.")
