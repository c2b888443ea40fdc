"""Starts Debian's Apache with the example module, and compares its pages with plain cmark's."""

import ctypes
import os
import random
import signal
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from driver.sandbox_users_apache import Server, command, environment, page, serving

MODULE = Path(os.environ["MOAT_EXAMPLES"], "mod_markdown.so")
CONNECTIONS = 6
VALIDATE_UTF8 = 1 << 9
ISOLATING = ["wasm", "process"]
BACK_ENDS = ["none", *ISOLATING]

# Every star becomes a node of over 100 bytes, so this needs far more than 4 MiB or 1 ms.
HEAVY = b"*a* " * 200_000
LOCATIONS = {
    **{name: f"{name} 100000" for name in BACK_ENDS},
    **{f"{name}-hasty": f"{name} 1 1024" for name in ISOLATING},
    **{f"{name}-small": f"{name} 100000 4" for name in ISOLATING},
}


def damaged(text: bytes, seed: int) -> bytes:
    chance = random.Random(seed)
    return bytes(chance.randrange(256) if chance.random() < 0.02 else byte for byte in text)


def plain_html(text: bytes) -> bytes:
    convert = ctypes.CDLL("libcmark.so").cmark_markdown_to_html
    convert.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int]
    convert.restype = ctypes.c_char_p
    return bytes(convert(text, len(text), VALIDATE_UTF8))


PAGES = {
    "empty.md": b"",
    "script.md": b"<script>alert(1)</script>\n\n[link](javascript:alert(1))\n",
    "nested.md": b"> " * 2000 + b"[" * 2000 + b"deep",
    **{f"page{seed}.md": page(seed) for seed in range(3)},
    **{f"damaged{seed}.md": damaged(page(seed), seed) for seed in range(3)},
}
HTML = {name: plain_html(text) for name, text in PAGES.items()}


class Apache(unittest.TestCase):
    def start(self, mpm: str) -> Server:
        files = PAGES | {"heavy.md": HEAVY, "huge.md": bytes(5 << 20)}
        pages = {f"{place}/{name}": text for place in LOCATIONS for name, text in files.items()}
        settings = "".join(
            f"<Location /{place}/>\nMarkdownSandbox {arguments}\n</Location>\n"
            for place, arguments in LOCATIONS.items()
        )
        return self.enterContext(serving(MODULE, mpm, "none", pages, settings))

    def check_pages(self, server: Server) -> None:
        def browse(seed: int) -> None:
            visits = [(back_end, name) for back_end in BACK_ENDS for name in PAGES]
            random.Random(seed).shuffle(visits)
            for back_end, name in visits:
                path = f"/{back_end}/{name}"
                self.assertEqual(server.get(path), (200, HTML[name]), path + server.log())

        with ThreadPoolExecutor(CONNECTIONS) as clients:
            list(clients.map(browse, range(CONNECTIONS)))

    def check_failure(self, server: Server, path: str, cause: str) -> None:
        earlier = len(server.log())
        self.assertEqual(server.get(path)[0], 500, path)
        self.assertRegex(server.log()[earlier:], f"cannot render {path}: .*{cause}")

    def check_limits(self, server: Server) -> None:
        for name in ISOLATING:
            self.check_failure(server, f"/{name}-hasty/heavy.md", "deadline")
            self.check_failure(server, f"/{name}-small/heavy.md", "passed its memory limit")
            self.check_failure(server, f"/{name}-small/huge.md", "larger than the memory limit")
            self.assertEqual(server.get(f"/{name}-small/page0.md"), (200, HTML["page0.md"]))

    def check_serving(self, mpm: str) -> None:
        server = self.start(mpm)
        self.check_pages(server)
        self.check_limits(server)
        self.check_pages(server)
        self.assertEqual(server.get("/wasm/absent.md")[0], 404)

        server.process.send_signal(signal.SIGUSR1)
        server.await_starts(2)
        self.check_pages(server)
        self.assertEqual(server.stop(), 0)
        self.assertNotIn("exit signal", server.log())

    def test_prefork_serves_what_cmark_gives_and_survives_limits(self) -> None:
        self.check_serving("prefork")

    def test_event_serves_what_cmark_gives_and_survives_limits(self) -> None:
        self.check_serving("event")

    def test_a_bad_directive_is_named(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "pages").mkdir()
        for arguments, complaint in (
            ("jail", "the back end must be none, wasm or process"),
            ("wasm 0", "the milliseconds must be from 1 to"),
            ("wasm 10 4M", "the MiB must be from 1 to"),
        ):
            checked = subprocess.run(
                command("-t"),
                env=environment(MODULE, "event", arguments, folder, 1),
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertEqual(checked.returncode, 1)
            self.assertIn(f"MarkdownSandbox: {complaint}", checked.stderr)


if __name__ == "__main__":
    unittest.main()
