"""usage: witness.py ALLOCATOR REGRTEST_ARGUMENT...

Becomes CPython's test runner, once it has seen that ALLOCATOR (moat or glibc) holds its objects.
"""

import ctypes
import runpy
import sys


def serving_allocator() -> str:
    moat_freeable = getattr(ctypes.CDLL(None), "moat_freeable", None)
    if moat_freeable is None:
        return "glibc"
    moat_freeable.restype = ctypes.c_bool
    # An object this small would be in one of Python's own pools, without PYTHONMALLOC=malloc.
    small = bytes(13)
    return "moat" if moat_freeable(ctypes.c_void_p(id(small))) else "another allocator"


if __name__ == "__main__":
    expected = sys.argv.pop(1)
    if serving_allocator() != expected:
        sys.exit(f"objects are on {serving_allocator()}, not on {expected}")
    runpy.run_module("test", run_name="__main__", alter_sys=True)
