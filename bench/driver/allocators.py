"""The allocators' names in suite.toml and `moat bench`, and their parts in the targets."""

from dataclasses import dataclass

GLIBC = "glibc"
SCUDO = "scudo"
HARDENED = [SCUDO, "mimalloc-secure"]
# Moat is compared with these. glibc is among them because it wins some workloads.
PEERS = [GLIBC, "jemalloc", "tcmalloc", "mimalloc2", "mimalloc3", *HARDENED]

MOAT = "moat"
FAST = "moat-fast"
STRICT = "moat-strict"
# These differ from Moat in one feature each.
UNGUARDED = "moat-unguarded"
SAMPLED = "moat-sampled"
TRIM_OFF = "moat-trim-off"

# The row of a workload's variant that needs no allocator.
FLOOR = "floor"

BARE = "bare"
BARE_OPTIONS = "preset=fast,check_libc=off,random=off"
# poison=0 changes nothing, so its row shows the noise.
DEFENCES = [
    *("check_libc=on", "canary=on"),
    *(f"poison={amount}" for amount in (0, 64, 128, 256, "all")),
    *("quarantine=short", "random=start", "random=order", "guard_pages=auto"),
    *("zero=alloc", "zero=free"),
]


def defence_name(option: str) -> str:
    return option.replace("=", "-")


DEFENCE_OPTIONS = {BARE: BARE_OPTIONS} | {
    defence_name(option): f"{BARE_OPTIONS},{option}" for option in DEFENCES
}


@dataclass(frozen=True)
class Allocator:
    """One that `moat bench` has found, for the parts that start programs themselves."""

    name: str
    library: str | None
    moat_options: str | None = None

    def settings(self) -> dict[str, str]:
        settings = {"LD_PRELOAD": self.library, "MOAT_OPTIONS": self.moat_options}
        return {name: value for name, value in settings.items() if value is not None}

    def options_with(self, option: str) -> str:
        return option if self.moat_options is None else f"{self.moat_options},{option}"
