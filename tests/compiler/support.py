"""What the tests of moat cc share. CTest names the command in MOAT."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
MOAT = os.environ["MOAT"]
CC = [MOAT, "cc"]
CXX = [MOAT, "c++"]
# Debian's clang does not check what a pass has made unless it is asked to.
VERIFY = "-fverify-intermediate-code"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def attempt(self, *command, **settings):
        return subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def succeed(self, *command, **settings):
        done = self.attempt(*command, **settings)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def observe(self, *command, options=""):
        """Gives the exit status and the reports."""
        done = self.attempt(*command, MOAT_OPTIONS=f"report_format=json,{options}")
        lines = done.stderr.splitlines()
        self.assertTrue(all(line.startswith("{") for line in lines), done.stderr)
        return done.returncode, [json.loads(line) for line in lines]
