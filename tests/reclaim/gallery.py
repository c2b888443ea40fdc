"""The example gallery: what it saves, the pixels that it shows, and the files that it refuses."""

import os
import random
import re
import struct
import subprocess
import tempfile
import unittest
import zlib
from dataclasses import dataclass
from pathlib import Path

GALLERY = os.environ["GALLERY"]
LEFT_IN_PLACE, CLEARED, RESTORED = 1, 2, 3


def png_file(width: int, height: int, pixels: bytes) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + pixels[at : at + 4 * width] for at in range(0, len(pixels), 4 * width))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    parts = [header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def grey_jpeg_file(side: int) -> bytes:
    """Each table has one code, for zero, so two bits make a square of 8 by 8 mid-grey pixels."""
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xDB, b"\0" + b"\1" * 64),
            segment(0xC0, struct.pack(">BHHBBBB", 8, side, side, 1, 1, 0x11, 0)),
            segment(0xC4, b"\x00\1" + bytes(16)),
            segment(0xC4, b"\x10\1" + bytes(16)),
            segment(0xDA, b"\1\1\0\0\x3f\0"),
            bytes(side * side // 256),
            b"\xff\xd9",
        ]
    )


def progressive_jpeg_file(scans: int) -> bytes:
    """Mid-grey, 1024 by 1024. After the first scan, one code says that no square has detail."""
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xDB, b"\0" + b"\1" * 64),
            segment(0xC2, struct.pack(">BHHBBBB", 8, 1024, 1024, 1, 1, 0x11, 0)),
            segment(0xC4, b"\x00\1" + bytes(16)),
            segment(0xC4, b"\x10\1" + bytes(15) + b"\xe0"),
            segment(0xDA, b"\1\1\0\0\0\0") + bytes(128 * 128 // 8),
            (segment(0xDA, b"\1\1\0\1\x3f\0") + b"\0\1") * (scans - 1),
            b"\xff\xd9",
        ]
    )


@dataclass
class Frame:
    left: int
    top: int
    rows: list[bytes]
    palette: bytes  # of 128 colours
    aftermath: int = LEFT_IN_PLACE
    transparent: int | None = None
    is_interlaced: bool = False

    def encoded(self) -> bytes:
        """With 7-bit indices and a clear code before each, every code is one byte."""
        rows = self.rows
        if self.is_interlaced:
            rows = rows[::8] + rows[4::8] + rows[2::4] + rows[1::2]
        flags = self.aftermath << 2 | (self.transparent is not None)
        control = struct.pack("<3sBHBx", b"\x21\xf9\4", flags, 10, self.transparent or 0)
        size = len(rows[0]), len(rows)
        place = struct.pack("<4HB", self.left, self.top, *size, 0x86 | self.is_interlaced << 6)
        codes = b"".join(bytes([2, 128, index]) for row in rows for index in row)
        return control + b"," + place + self.palette + b"\7" + codes + b"\1\x81\0"


def gif_file(width: int, height: int, frames: list[Frame]) -> bytes:
    screen = struct.pack("<6sHH3x", b"GIF89a", width, height)
    return screen + b"".join(frame.encoded() for frame in frames) + b";"


def played(width: int, height: int, frames: list[Frame]) -> bytes:
    canvas: dict[tuple[int, int], bytes] = {}
    shown = b""
    for frame in frames:
        indices = {
            (frame.left + x, frame.top + y): index
            for y, row in enumerate(frame.rows)
            for x, index in enumerate(row)
        }
        drawn = canvas | {
            place: frame.palette[3 * index : 3 * index + 3] + b"\xff"
            for place, index in indices.items()
            if index != frame.transparent
        }
        shown += b"".join(drawn.get((x, y), bytes(4)) for y in range(height) for x in range(width))
        if frame.aftermath == LEFT_IN_PLACE:
            canvas = drawn
        elif frame.aftermath == CLEARED:
            canvas = {place: colour for place, colour in drawn.items() if place not in indices}
    return shown


def random_frames(count: int) -> list[Frame]:
    chance = random.Random(count)
    return [
        Frame(
            left=chance.randrange(24),
            top=chance.randrange(24),
            rows=[bytes(chance.choices(range(6), k=11)) for _ in range(13)],
            palette=chance.randbytes(3 * 128),
            aftermath=chance.choice([LEFT_IN_PLACE, CLEARED, RESTORED]),
            transparent=chance.choice([None, 0, 5]),
            is_interlaced=chance.choice([False, True]),
        )
        for _ in range(count)
    ]


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([GALLERY, *arguments], env={}, capture_output=True, text=True)


class Gallery(unittest.TestCase):
    def write(self, contents: bytes) -> Path:
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "an image"
        path.write_bytes(contents)
        return path

    def output_of(self, *arguments: str | Path) -> str:
        result = run(*arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_refused(self, path: Path, reason: str) -> None:
        result = run(path)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, rf"\Agallery: {re.escape(str(path))}: .*{reason}.*\n\Z")

    def test_200_images_with_20_in_view_need_60_percent_less_memory(self) -> None:
        output = self.output_of()
        self.assertIn("Images: 200, with 20 in view", output)
        self.assertIn("Pixels: identical in all frames (340)", output)
        figures = re.findall(r"([\d.]+) MiB +([\d.]+) MiB", output)
        self.assertEqual(len(figures), 2)
        for all_decoded, gallery in figures:
            self.assertLessEqual(float(gallery), 0.4 * float(all_decoded))
        timed = re.findall(r"(\w+) +(\d+) +[\d.]+ ms +[\d.]+ ms", output)
        self.assertEqual(timed, [("JPEG", "140"), ("PNG", "40"), ("GIF", "20")])

    def test_the_pixels_are_those_of_the_files(self) -> None:
        noise = random.Random(1).randbytes(4 * 97 * 83)
        frames = random_frames(30)
        cases = [
            (png_file(97, 83, noise), noise, "97x83x1"),
            (grey_jpeg_file(128), b"\x80\x80\x80\xff" * 128 * 128, "128x128x1"),
            (progressive_jpeg_file(100), b"\x80\x80\x80\xff" * 1024 * 1024, "1024x1024x1"),
            (gif_file(21, 22, frames), played(21, 22, frames), "21x22x30"),
        ]
        output = self.output_of("--view=1", "--checksums", *(self.write(case[0]) for case in cases))
        for _, pixels, shape in cases:
            self.assertIn(f"{zlib.crc32(pixels):08x} {shape} ", output)

    def test_an_animation_takes_a_byte_for_each_pixel(self) -> None:
        frames = [Frame(0, 0, [bytes(200)] * 100, bytes(3 * 128))] * 4
        output = self.output_of("--checksums", self.write(gif_file(200, 100, frames)))
        decoded = int(re.findall(r" 200x100x4 (\d+) ", output)[0])
        self.assertLessEqual(decoded, 4 * (200 * 100 + 1100))

    def test_a_bad_file_is_named_with_the_reason(self) -> None:
        vast_frame = gif_file(1, 1, random_frames(1)).replace(b"\x0b\0\x0d\0", b"\xff" * 4)
        for contents, reason in [
            (b"", "not a JPEG, PNG or GIF file"),
            (b"<svg/>", "not a JPEG, PNG or GIF file"),
            (grey_jpeg_file(128)[:-30], "JPEG: Premature end"),
            (progressive_jpeg_file(101), "JPEG: it has more than 100 scans"),
            (png_file(8, 8, bytes(256))[:-20], "PNG: "),
            (png_file(50000, 50000, b""), "more than 1 GiB"),
            (gif_file(9, 9, random_frames(2))[:-9], "GIF: the file ends too soon"),
            (gif_file(9, 9, []), "no pixels"),
            (gif_file(65535, 65535, random_frames(1)), "more than 1 GiB"),
            (vast_frame, "more than 1 GiB"),
        ]:
            with self.subTest(reason):
                self.assert_refused(self.write(contents), reason)
        folder = self.write(b"").parent
        self.assert_refused(folder, "not a regular file")
        self.assert_refused(folder / "absent", "No such file")

    def test_a_bad_option_is_refused(self) -> None:
        for option in ["--view=0", "--samples=many", "--samples=", "--colour"]:
            result = run(option)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(option.partition("=")[0], result.stderr)


if __name__ == "__main__":
    unittest.main()
