"""The example programs, run as their users run them. $EXAMPLES is their folder."""

import gzip
import os
import random
import struct
import subprocess
import unittest
import zlib
from pathlib import Path
from tempfile import TemporaryFile

GUNZIP = str(Path(os.environ["EXAMPLES"], "sandbox-gunzip"))
PNG_TO_PAM = str(Path(os.environ["EXAMPLES"], "sandbox-png-to-pam"))
FILTERS = [[GUNZIP, "--backend", name] for name in ("none", "wasm", "process")]
DATA = random.Random(1).randbytes(300_000).hex().encode()
MEMBER = gzip.compress(DATA, 1)


def run(command: list[str], data: bytes) -> tuple[int, bytes, str]:
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    return done.returncode, done.stdout, done.stderr.decode()


def run_onto_full_disk(command: list[str], data: bytes) -> tuple[int, str]:
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, input=data, stdout=full, stderr=subprocess.PIPE, check=False)
    return done.returncode, done.stderr.decode()


def peak_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def png(width: int, rows: list[bytes], colour_type: int) -> bytes:
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, len(rows), 8, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


class Gunzip(unittest.TestCase):
    def test_members_and_padding_are_taken_as_gzip_takes_them(self) -> None:
        data = MEMBER + gzip.compress(b"") + gzip.compress(b"last") + bytes(1000)
        expected = run(["gzip", "-d"], data)
        self.assertEqual(expected, (0, DATA + b"last", ""))
        for command in [*FILTERS, [GUNZIP, "--backend=wasm"]]:
            with self.subTest(command):
                self.assertEqual(run(command, data), expected)

    def test_bad_data_is_named_after_what_was_good(self) -> None:
        half = MEMBER[: len(MEMBER) // 2]
        cases = [
            (b"", b"", "the input is empty"),
            (b"plain text", b"", "the data is damaged: incorrect header check"),
            (bytes(20), b"", "the data is damaged: incorrect header check"),
            (zlib.compress(b"not gzip"), b"", "the data is damaged: incorrect header check"),
            (half, zlib.decompressobj(31).decompress(half), "the data ends too early"),
            (MEMBER[:-1], DATA, "the data ends too early"),
            (MEMBER + MEMBER[:1], DATA, "the data ends too early"),
            (MEMBER[:-8] + bytes(8), DATA, "the data is damaged: incorrect data check"),
            (MEMBER + b"garbage", DATA, "the data is damaged: incorrect header check"),
            (MEMBER + b"\0garbage", DATA, "there is garbage after the compressed data"),
        ]
        for command in FILTERS:
            for data, output, message in cases:
                with self.subTest(command=command, message=message):
                    self.assertEqual(
                        run(command, data), (1, output, f"sandbox-gunzip: {message}\n")
                    )

    def test_output_flows_in_bounded_memory_before_the_input_ends(self) -> None:
        mebibyte, count = bytes(1 << 20), 48
        member = gzip.compress(mebibyte)
        for command in FILTERS:
            with (
                self.subTest(command),
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
            ):
                assert process.stdin and process.stdout
                for _ in range(count):
                    process.stdin.write(member)
                    process.stdin.flush()
                    self.assertTrue(process.stdout.read(len(mebibyte)) == mebibyte)
                self.assertLess(peak_kib(process.pid), count * 1024 // 3)
                self.assertEqual(process.communicate()[0], b"")
                self.assertEqual(process.returncode, 0)

    def test_a_failed_write_is_an_error(self) -> None:
        message = "sandbox-gunzip: cannot write the output: No space left on device\n"
        for command in FILTERS:
            self.assertEqual(run_onto_full_disk(command, gzip.compress(b"short")), (1, message))

    def test_a_failed_read_is_an_error(self) -> None:
        with TemporaryFile() as file, Path(f"/proc/self/fd/{file.fileno()}").open("wb") as writer:
            done = subprocess.run(FILTERS[0], stdin=writer, capture_output=True, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot read the input", done.stderr)

    def test_bad_usage_has_its_own_status(self) -> None:
        for arguments in ([], ["--backend"], ["--backend", "jail"], ["--backend", "wasm", "a.gz"]):
            status, output, errors = run([GUNZIP, *arguments], b"")
            self.assertEqual((status, output), (2, b""))
            self.assertIn("usage: sandbox-gunzip", errors)

    def test_help_is_not_an_error(self) -> None:
        status, output, _ = run([GUNZIP, "--help"], b"")
        self.assertEqual(status, 0)
        self.assertIn(b"--backend none|wasm|process", output)


class PngToPam(unittest.TestCase):
    def test_the_pixels_come_out_under_their_header(self) -> None:
        for colour_type, depth, name in ((2, 3, "RGB"), (6, 4, "RGB_ALPHA")):
            rows = [random.Random(row).randbytes(50 * depth) for row in range(20)]
            header = (
                f"P7\nWIDTH 50\nHEIGHT 20\nDEPTH {depth}\nMAXVAL 255\nTUPLTYPE {name}\nENDHDR\n"
            )
            expected = (0, header.encode() + b"".join(rows), "")
            self.assertEqual(run([PNG_TO_PAM], png(50, rows, colour_type)), expected)

    def test_the_librarys_message_reaches_the_c_program(self) -> None:
        message = "sandbox-png-to-pam: cannot decode the input: Not a PNG file\n"
        self.assertEqual(run([PNG_TO_PAM], b"some other format"), (1, b"", message))

    def test_a_failed_write_is_an_error(self) -> None:
        status, errors = run_onto_full_disk([PNG_TO_PAM], png(1, [b"rgb"], 2))
        self.assertEqual(status, 1)
        self.assertIn("cannot write the output", errors)


if __name__ == "__main__":
    unittest.main()
