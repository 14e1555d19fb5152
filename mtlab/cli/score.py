"""Compare a result with your own truth.

Prints each object's mean IoU and boundary F-measure, its identity switches, and for textures the
adjusted Rand index. The truth may cover only some frames and pixels.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("result", metavar="RESULT", help="a folder of segment or track, or labels as for TRUTH")
    add("truth", metavar="TRUTH", help="a picture, a folder of numbered masks, a stack or ROIs")
    add("-o", "--output", metavar="FILE", help="write each frame's scores: a .csv file or a folder")
    add(
        "--textures",
        action="store_true",
        default=None,
        help="labels are classes, 0 included (the default for a folder of segment)",
    )
    add("--match", action="store_true", help="pair objects by overlap, whatever their numbers")
    add("--ignore", type=int, metavar="LABEL", help="a label of the truth that is not scored")
    add(
        "--numbered-from",
        type=int,
        metavar="N",
        help="the number of the clip's first frame in the names of TRUTH's files",
    )


def run(arguments: argparse.Namespace) -> int:
    from mtlab.io.files import local_path, whole_file
    from mtlab.measure.scores import COLUMNS, summarise
    from mtlab.numerics.checks import InputError
    from mtlab.runs.score import score

    file = arguments.output and local_path(arguments.output)
    if file and file.suffix.lower() != ".csv":
        file /= "scores.csv"
    if file and file.exists() and not file.read_bytes().startswith(",".join(COLUMNS).encode()):
        raise InputError(f"{file} is not a table of scores; move it away or choose another name")
    names = "textures", "match", "ignore", "numbered_from"
    options = {name: getattr(arguments, name) for name in names}
    table = score(arguments.result, arguments.truth, **options)
    if table.empty:
        raise InputError("neither the truth nor the result marks anything")
    if file:
        with whole_file(file, overwrite=True) as draft:
            table.to_csv(draft, index=False)
    objects = table.groupby("object", as_index=False).agg(
        frames=("frame", "size"),
        iou=("iou", "mean"),
        boundary_f=("boundary_f", "mean"),
        switches=("switch", "sum"),
    )
    print(objects.to_string(index=False, float_format="{:.3f}".format))
    print("all:", ", ".join(f"{k} {round(v, 3)}" for k, v in summarise(table).items()))
    first = table.dropna(subset="match").groupby("object").first()
    if (first["iou"] < 0.5).any() and "ari" not in table:
        print("Some objects have other numbers in the result than in the truth; see --match.")
    return 0
