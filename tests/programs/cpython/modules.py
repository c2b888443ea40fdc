"""The parts of CPython 3.11's test suite that need special treatment."""


def modules(names: str) -> list[str]:
    return [f"test_{name}" for name in names.split()]


# For `make test`: mostly C, and no sockets. Each must pass.
QUICK = modules("""
    array binascii bytes bz2 codecs collections csv ctypes deque dict faulthandler fileio float
    hashlib heapq itertools json list locale long lzma marshal memoryio memoryview mmap
    multibytecodec pyexpat re strftime struct unicode xml_etree_c zlib
""")

LEFT_OUT = {
    "contacts other hosts, or servers that it did not start": modules("""
        ensurepip imaplib nis nntplib robotparser smtpnet socket syslog timeout urllib2 urllib2net
        urllibnet uuid venv webbrowser xmlrpc_net
    """),
    "opens a display or a sound device": modules("""
        idle ossaudiodev tcl tix tk ttk_guionly ttk_textonly turtle
    """),
}

# Test cases whose child process faults by design, and must die as it does on glibc. They run apart
# from their module, which must be silent without them, and may give one report of a crash each.
# Many more end a child with raise or abort, which is no fault and gives no report.
CRASH_ON_PURPOSE = {
    "test_faulthandler": ["test_read_null", "test_sigfpe", "test_stack_overflow"],
}
