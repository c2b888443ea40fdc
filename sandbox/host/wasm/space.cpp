#include "space.hpp"

#include "../engine.hpp"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace moat::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t huge_page = 2 * mebibyte;

// An address, an offset, and the widest access.
constexpr std::size_t reach = (std::size_t{8} << 30) + 65536;

// Below the limit there is room for the frame that passes it, which bind keeps under 64 KiB, and
// for libc and the host's signal handlers.
constexpr std::size_t stack_bytes = MOAT_WASM_STACK_BYTES + mebibyte / 2;
constexpr std::size_t reserved_bytes = 2 * huge_page + reach;

// Up to here, zeroing pages is quicker than giving them back and faulting them in again.
constexpr std::size_t kept_bytes = 2 * mebibyte;
constexpr std::size_t small_step = mebibyte / 8;

std::size_t round_up(std::size_t value, std::size_t step) {
    return (value + step - 1) / step * step;
}

} // namespace

wasm_space::wasm_space() : null_bytes_(getpagesize()), open_bytes_(null_bytes_) {
    void *mapped = mmap(nullptr, reserved_bytes, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) {
        fail_to_start("reserve 8 GiB of addresses");
    }
    reservation_ = static_cast<char *>(mapped);
    memory_ = reinterpret_cast<char *>(
        round_up(reinterpret_cast<std::uintptr_t>(mapped), huge_page) + huge_page);
    if (mprotect(memory_ - stack_bytes, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(reservation_, reserved_bytes);
        fail_to_start("map its stack");
    }
}

wasm_space::~wasm_space() {
    munmap(reservation_, reserved_bytes);
}

bool wasm_space::could_be_reached(const void *address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory_) <
           reach;
}

// A small sandbox stays on small pages. A large one grows by huge pages.
bool wasm_space::open_up_to(std::size_t bytes) {
    if (bytes <= open_bytes_) {
        return true;
    }
    const std::size_t end = round_up(bytes, bytes > huge_page ? huge_page : small_step);
    if (end > huge_page && open_bytes_ <= huge_page) {
        madvise(memory_ + huge_page, reach - huge_page, MADV_HUGEPAGE);
    }
    if (mprotect(memory_ + open_bytes_, end - open_bytes_, PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    open_bytes_ = end;
    return true;
}

window wasm_space::window_of(std::size_t bytes) const {
    return {null_bytes_, std::max(bytes, null_bytes_) - null_bytes_, memory_ + null_bytes_};
}

void wasm_space::shut() {
    is_shut_ = true;
    mprotect(memory_, open_bytes_, PROT_NONE);
}

void wasm_space::wipe() {
    std::memset(instance(), 0, MOAT_WASM_INSTANCE_BYTES);
    const std::size_t kept = is_shut_ ? null_bytes_ : std::min(open_bytes_, kept_bytes);
    if (kept < open_bytes_) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
        if (mmap(memory_ + kept, open_bytes_ - kept, PROT_NONE, flags, -1, 0) == MAP_FAILED) {
            fail_to_start("give back its memory");
        }
    }
    open_bytes_ = kept;
    is_shut_ = false;
    std::memset(memory_ + null_bytes_, 0, kept - null_bytes_);
}

} // namespace moat::detail
