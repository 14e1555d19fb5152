"""Compare a result with your own truth.

Prints each object's mean IoU and boundary F-measure, its identity switches, and for textures the
adjusted Rand index. The truth may cover only some frames and pixels.
"""

import argparse
import csv
import math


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
    from mtlab.measure.scores import COLUMNS, SAME_OBJECT, by_object, summarise
    from mtlab.numerics.checks import InputError
    from mtlab.runs.score import scored

    file = arguments.output and local_path(arguments.output)
    if file and file.suffix.lower() != ".csv":
        file /= "scores.csv"
    if file and file.exists() and not file.read_bytes().startswith(",".join(COLUMNS).encode()):
        raise InputError(f"{file} is not a table of scores; move it away or choose another name")
    names = "result", "truth", "textures", "match", "ignore", "numbered_from"
    if not (rows := scored(*(getattr(arguments, name) for name in names))):
        raise InputError("neither the truth nor the result marks anything")
    if file:
        with whole_file(file, overwrite=True) as draft, draft.open("w", newline="") as table:
            cells = (["" if math.isnan(value) else value for value in row.values()] for row in rows)
            csv.writer(table).writerows([rows[0].keys(), *cells])
    print(" object  frames   iou  boundary_f  switches")
    for each in by_object(rows):
        print("{object:7} {frames:7} {iou:5.3f} {boundary_f:11.3f} {switches:9}".format(**each))
    print("all:", ", ".join(f"{k} {round(v, 3)}" for k, v in summarise(rows).items()))
    first = {row["object"]: row["iou"] for row in reversed(rows) if not math.isnan(row["match"])}
    if min(first.values(), default=1) < SAME_OBJECT and "ari" not in rows[0]:
        print("Some objects have other numbers in the result than in the truth; see --match.")
    return 0
