"""From the names in a folder to one clip: which number counts time, and which tell series apart."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import chain, pairwise
from operator import add
from pathlib import Path
from typing import NamedTuple

from mtlab.io.source import Choice
from mtlab.numerics.checks import InputError

# What a number counts, by the word before it.
_WORDS = {
    "time": "t tp time frame frm",
    "channel": "c ch chan channel w",
    "plane": "z slice plane",
    "series": "cam camera view s series p pos position xy site well fov take shot run trial",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_ t]?\d{6}(?:[-_.]\d{3,6})?)?"
_DAY_FIRST = r"[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d"
_CLOCK = r"\d\d?(?:-\d\d?-|_\d\d_|\.\d\d?\.|:\d\d?:|h\d\d?m)\d\d?(?:[-_.,]\d{3,6})?"
_ELAPSED = r"(?:\d{4}y\d\dm)?\d+d_?\d\dh\d\dm"  # as incubators' microscopes name their pictures
_MOMENT = f"{_ELAPSED}|{_DATE}|{_DAY_FIRST}|{_CLOCK}"
_TWELVE_HOURS = re.compile(r"(\d\d?)([-.]\d\d[-.]\d\d)[\s_]?([ap])m(?![a-z])")
_NUMBER = re.compile(rf"({_MOMENT}|\d+(?:[.,]\d+)?)(?!\d)")
_COUNTED = re.compile(r"(.+?)([ _-]+\(?|\(|(?<!\d))(\d+)(\)?)")  # img (2), img_2, img2


class _Name(NamedTuple):
    """A file's name as numbers, and the text before, between and after them."""

    words: tuple[str, ...]
    numbers: tuple[str, ...]
    file: Path


def chosen_files(pictures: list[Path], choice: Choice) -> list[Path]:
    """The pictures of the chosen channel, plane and series, in the order of time."""
    names = sorted(_parse(pictures), key=lambda name: (_order(name), name.file.name))
    frames = _main_series(names, choice)
    if len({name.words for name in frames}) == 1:
        frames = _one_of_each_axis(frames, choice)
    for one, other in pairwise(frames):
        if _order(one) == _order(other):
            raise InputError(
                f"{one.file} and {other.file.name} are the same frame number; keep one of them"
            )
    return [name.file for name in _unwrapped(frames)]


def numbers_in(files: list[Path]) -> list[tuple[str, ...]]:
    """The numbers, dates and times of day in each name."""
    return [name.numbers for name in _parse(files)]


def _unwrapped(frames: list[_Name]) -> list[_Name]:
    """A camera's counter starts again after 9999, so what follows the one gap comes first."""
    first, last = ("".join(frames[k].numbers[-1:]) for k in (0, -1))
    if first not in ("0000", "0001") or last != "9999":
        return frames
    counts = [_value(name.numbers[-1])[0] for name in frames if name.numbers]
    gaps = [place for place, (a, b) in enumerate(pairwise(counts), 1) if b != a + 1]
    return frames[gaps[0] :] + frames[: gaps[0]] if len(gaps) == 1 else frames


def _parse(pictures: list[Path]) -> list[_Name]:
    stems = _with_first_numbered([_plain_stem(file) for file in pictures], pictures)
    parts = [_NUMBER.split(stem) for stem in stems]
    # A point does not make a decimal in 1.9, 1.10, 1.11, nor in cam2.0001.
    dotted = [pair for each in parts for pair in pairwise(each) if _is_decimal(pair[1])]
    fractions = {re.split("[.,]", number)[1] for _, number in dotted}
    is_count = len(set(map(len, fractions))) > 1 and any(f[1:].endswith("0") for f in fractions)
    if is_count or any(_role(word) in ("channel", "series") for word, _ in dotted):
        parts = [re.split(r"(\d+)", stem) for stem in stems]
    # A hyphen is a minus sign if other names do without it: t-1, t0, t1.
    openings = {each[0] for each in parts if len(each) > 1}
    for each in parts:
        if len(each) > 1 and each[0].endswith("-") and each[0][:-1] in openings:
            each[:2] = each[0][:-1], f"-{each[1]}"
    return [_Name(tuple(p[::2]), tuple(p[1::2]), f) for p, f in zip(parts, pictures, strict=True)]


def _plain_stem(file: Path) -> str:
    """The name in lower case, with a screenshot's time of day on the 24-hour clock."""
    stem = unicodedata.normalize("NFC", file.stem).casefold().removesuffix(".ome")
    return _TWELVE_HOURS.sub(lambda t: f"{int(t[1]) % 12 + 12 * (t[3] == 'p')}{t[2]}", stem)


def _with_first_numbered(stems: list[str], pictures: list[Path]) -> list[str]:
    """Programs that number a name only once it is taken save img, then img (1) or img (2)."""
    counted = [match for stem in stems if (match := _COUNTED.fullmatch(stem))]
    for base, count in Counter(match[1] for match in counted).most_common(1):
        if base in stems and 2 * count >= len(stems):
            second = min((m for m in counted if m[1] == base), key=lambda match: int(match[3]))
            if second[3] in ("1", "2"):
                first = f"{base}{second[2]}{int(second[3]) - 1}{second[4]}"
                return [first if stem == base else stem for stem in stems]
            if int(second[3]) in (1, 2):  # with leading zeros, as cameras and editors both write
                raise InputError(
                    f"{pictures[stems.index(base)]} may be the first frame or no frame at all; "
                    "give it a number, or move it away"
                )
    return stems


def _is_decimal(number: str) -> bool:
    return re.fullmatch(r"\d+[.,]\d+", number) is not None


def _value(number: str) -> tuple[Decimal, ...]:
    """A number, date or time of day as values to sort by."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", number):
        return (Decimal(number.replace(",", ".")),)
    return tuple(map(Decimal, re.findall(r"\d+", number)))


def _order(name: _Name) -> list[tuple[str, tuple[Decimal, ...]]]:
    return list(zip(name.words, [*map(_value, name.numbers), ()], strict=True))


def _last_word(text: str) -> str:
    return re.split(r"[^a-z]", text.rstrip("-_ =."))[-1]


def _role(text: str) -> str | None:
    return _ROLES.get(_last_word(text))


def _main_series(names: list[_Name], choice: Choice) -> list[_Name]:
    """The names that share their words. A mask or a thumbnail may lie beside the frames."""
    groups = defaultdict(list)
    for name in names:
        groups[name.words].append(name)
    main, *others = sorted(groups.values(), key=len, reverse=True)
    if not others:
        return main
    counted = sorted((n for n in names if n.numbers), key=lambda name: _value(name.numbers[0]))
    counts = [_value(name.numbers[0])[0] for name in counted]
    if len(counted) > 1 and all(b == a + 1 for a, b in pairwise(counts)):
        main = counted  # one count runs through names that differ otherwise
    elif len(main) == 1:  # no two are alike, as in a.png, b.png
        return names
    elif 2 * len(others[0]) > len(main) or ("series" in choice.left and len(others[0]) > 1):
        return _chosen_series([group for group in groups.values() if len(group) > 1], choice)
    # Phones add a tag to some names, such as _HDR. Those are frames if their numbers are new.
    taken, words = {name.numbers for name in main}, main[0].words
    main += [n for n in names if n.words[:-1] == words[:-1] and n.numbers not in taken]
    main.sort(key=lambda name: list(map(_value, name.numbers)))
    if strays := sorted({name.file for name in names} - {name.file for name in main}):
        more = f" and {len(strays) - 1} more" if len(strays) > 1 else ""
        message = f"left out {strays[0]}{more}: not named like {main[0].file.name}"
        warnings.warn(message, stacklevel=1)
    return main


def _chosen_series(series: list[list[_Name]], choice: Choice) -> list[_Name]:
    """One or all of several series, each called by the words that not all of them have."""
    words = [re.findall(r"[^\W_]+", " ".join(names[0].words)) for names in series]
    shared = set.intersection(*map(set, words))
    titles = ["_".join(word for word in own if word not in shared) for own in words]
    # A name does not say whether it is a camera's or, like GFP, a channel's.
    axis = "channel" if str(choice.left.get("channel")).casefold() in titles else "series"
    picked = choice.take(axis, titles, series[0][0].file.parent)
    return series[picked] if isinstance(picked, int) else list(chain(*series))


def _one_of_each_axis(names: list[_Name], choice: Choice) -> list[_Name]:
    """The chosen part of names in which several numbers vary, such as t003_z1_c2."""
    roles, words = _roles(names, choice), names[0].words
    for axis in ("series", "plane", "channel"):
        places = [place for place, role in roles.items() if role == axis]
        keys = [tuple(name.numbers[place] for place in places) for name in names]
        values = sorted(set(keys), key=lambda key: list(map(_value, key)))
        if places and (len(values) < len(names) or axis in choice.left):
            prefixes = [_last_word(words[place]) or "#" for place in places]
            titles = ["_".join(map(add, prefixes, value)) for value in values]
            if isinstance(picked := choice.take(axis, titles, names[0].file.parent), int):
                names = [n for n, key in zip(names, keys, strict=True) if key == values[picked]]
    return names


def _roles(names: list[_Name], choice: Choice) -> dict[int, str | None]:
    """What each number that varies counts, by its place in the names."""
    columns = zip(*(name.numbers for name in names), strict=True)
    varying = {place: column for place, column in enumerate(columns) if len(set(column)) > 1}
    sizes = {place: len(set(column)) for place, column in varying.items()}
    roles = {place: _role(names[0].words[place]) for place in varying}
    for place, column in varying.items():
        if re.fullmatch(_MOMENT, column[0]):
            roles[place] = "time"
        if re.fullmatch(_DAY_FIRST, column[0]) and _day_and_month_vary(column):
            folder = names[0].file.parent
            raise InputError(f"{folder} has dates of unclear order; begin them with the year")
    if "time" not in roles.values():  # then the number with the most values counts it
        unnamed = [place for place, role in roles.items() if role is None]
        if free := unnamed or [place for place, role in roles.items() if role not in choice.left]:
            roles[max(free, key=lambda place: (sizes[place], place))] = "time"
    for place in varying:
        # A series repeats the other numbers, and fills a third of their grid. A time stamp doesn't.
        others = len(set(zip(*(varying[k] for k in varying if k != place), strict=True)))
        if roles[place] is None and others < len(names) > others * sizes[place] / 3:
            roles[place] = "series"
    return roles


def _day_and_month_vary(dates: tuple[str, ...]) -> bool:
    return len({date[:2] for date in dates}) > 1 and len({date[3:] for date in dates}) > 1
