"""`fedmoji export`: vectors and models, in formats that other programs read."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, output_file, write_file
from fedmoji.options import Overwrite
from fedmoji.vector_source import Run, Season, chosen

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Write emoji vectors or a model for other programs.\n\nExample: fedmoji export vectors --out emoji.txt",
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
    run: Annotated[Path, typer.Option(metavar="DIR", help="The folder of a run with the model's task.")],
    out: Out,
    model: Annotated[
        Literal["trait", "suggest"], typer.Option(case_sensitive=False, help="The trait model, or the keyboard.")
    ] = "trait",
    no_words: Annotated[
        bool, typer.Option("--no-words", help="Leave the run's model of words out of the keyboard.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a run's trait model or keyboard as ONNX. docs/onnx.md defines the inputs.

    Example: fedmoji export onnx --run runs/demo --out trait.onnx
    """
    from fedmoji.common import onnx_export, suggest_onnx
    from fedmoji.common.suggest_model import SuggestModel
    from fedmoji.common.trait_model import TraitModel
    from fedmoji.common.words_model import WordsModel
    from fedmoji.terminal import printable

    if no_words and model != "suggest":
        raise UserError("--no-words is for the keyboard; add --model suggest, or leave it out")
    check_file(out, overwrite, onnx_export.is_export)
    if model == "suggest":
        words = WordsModel.within(run)
        keyboard = words.keyboard if words else SuggestModel.load(run)
        content = suggest_onnx.encode(words if words and not no_words else keyboard)
        remark, name = keyboard.remark, "keyboard"
        detail = f" (with words and their encoder, {len(content) / 1e6:.0f} MB)" if words and not no_words else ""
    else:
        trait = TraitModel.load(run)
        content, remark, name = onnx_export.encode(trait), trait.remark, "trait model"
        detail = f" (classes: {', '.join(trait.classes)})"
    out = write_file(out, content, overwrite, onnx_export.is_export)
    if remark:
        print(printable(remark), file=sys.stderr)
    print(printable(f"Wrote the {name} to {out}{detail}."))
