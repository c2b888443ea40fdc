"""The targets and the table for programs that use a sandbox."""

from collections.abc import Iterator

from .figures import Estimate, Samples
from .markdown import table, text
from .sandbox import PLAIN, PROCESS, WASM
from .sandbox_users import APACHE_MEAN, APACHE_TAIL, BCRYPT_WAYS, GRAPHITE
from .verdicts import UNMEASURED, Row, judge, judge_each

LEAST_RATE = 0.90
MOST_TIME = 1.10

DECODERS = {"theora": "4K Theora", "vp9": "4K VP9", "vorbis": "96 kHz Vorbis"}
TITLES = {
    "theora": "Theora, 60 frames of 4K",
    "vp9": "VP9, 60 frames of 4K",
    "vorbis": "Vorbis, a minute of 96 kHz stereo",
    GRAPHITE: "Graphite, a font and 2,000 lines",
    APACHE_MEAN: "Apache, each request",
    APACHE_TAIL: "Apache, 99th percentile",
    **{case: f"bcrypt, 6 {way} calls at cost 10" for case, way in BCRYPT_WAYS.items()},
}


def judge_rate(what: str, estimate: Estimate | None) -> Row:
    target = f"at least {LEAST_RATE:g}"
    if estimate is None:
        return [what, target, "", UNMEASURED]
    verdict = "met" if estimate.value >= LEAST_RATE else "**missed**"
    if estimate.interval and estimate.interval[0] < LEAST_RATE < estimate.interval[1]:
        verdict += ", within noise"
    return [what, target, estimate.text(), verdict]


def rows(times: Samples) -> Iterator[Row]:
    against = "against the plain library"
    for case, name in DECODERS.items():
        rate = times.ratio([case], PLAIN, PROCESS)
        yield judge_rate(f"{name} in a process, decoding rate {against}", rate)
    for side, place in ((WASM, "wasm"), (PROCESS, "a process")):
        what = f"Apache with cmark in {place}"
        yield judge_rate(f"{what}, throughput {against}", times.ratio([APACHE_MEAN], PLAIN, side))
        tail = times.ratio([APACHE_TAIL], side, PLAIN)
        yield judge(f"{what}, 99th percentile {against}", tail, MOST_TIME)
    each = {way: times.ratio([case], PROCESS, PLAIN) for case, way in BCRYPT_WAYS.items()}
    yield judge_each(f"bcrypt in a process, time {against}", each, MOST_TIME)


def sections(times: Samples) -> Iterator[str]:
    if not times.values:
        return
    yield "## Programs that use a sandbox"
    yield (
        "A decoder has one thread, and copies all that it decodes into the program's own buffer. "
        "Starting its sandbox counts, as it does for Graphite and bcrypt. Apache, with the event "
        "MPM, renders a 16 KiB page for ab on 10 connections, and they share the processors. Its "
        "sandbox is reset after every request, and bcrypt's after every call."
    )
    lines = [
        [
            title,
            side,
            f"{1000 * times.typical(case, PLAIN):.3f}",
            f"{1000 * times.typical(case, side):.3f}",
            text(times.ratio([case], side, PLAIN)),
        ]
        for case, title in TITLES.items()
        for measured, side in times.values
        if measured == case and side != PLAIN
    ]
    yield table(["", "back end", "plain, ms", "sandboxed, ms", "time against plain"], lines)
