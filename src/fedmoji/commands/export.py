"""`fedmoji export`: vectors and the trait model, in formats that other programs read."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.files import check_file, output_file, write_file
from fedmoji.options import Overwrite
from fedmoji.vector_source import Run, Season, chosen

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Write emoji vectors or the trait model for other programs.\n\n"
    "Example: fedmoji export vectors --out emoji.txt",
)

Out = Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")]


@app.command()
def vectors(out: Out, run: Run = None, season: Season = None, overwrite: Overwrite = False) -> None:
    """Write emoji vectors as word2vec text, which gensim loads.

    Example: fedmoji export vectors --out emoji.txt
    """
    from fedmoji.common.vectors import is_word2vec

    check_file(out, overwrite, is_word2vec)
    table = chosen(run, season)
    with (
        output_file(out, overwrite, is_word2vec) as output,
        output.draft.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.writelines(table.word2vec_lines())
    (count, dimensions), source = table.matrix.shape, "use" if run else "descriptions"
    print(f"Wrote {count:,} vectors from {source}, of {dimensions} dimensions, to {output.path}.")


@app.command()
def onnx(
    run: Annotated[Path, typer.Option(metavar="DIR", help="The folder of a run with the task `trait`.")],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Write a run's trait model as ONNX. docs/onnx.md defines its input.

    Example: fedmoji export onnx --run runs/demo --out trait.onnx
    """
    from fedmoji.common import onnx_export
    from fedmoji.common.trait_model import TraitModel
    from fedmoji.terminal import printable

    check_file(out, overwrite, onnx_export.is_export)
    model = TraitModel.load(run)
    out = write_file(out, onnx_export.encode(model), overwrite, onnx_export.is_export)
    if model.remark:
        print(printable(model.remark), file=sys.stderr)
    print(printable(f"Wrote the trait model to {out} (classes: {', '.join(model.classes)})."))
