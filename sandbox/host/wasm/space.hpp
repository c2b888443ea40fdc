// An instance's address space, from low to high:
//
//   a guard | room for signal handlers | native stack | instance | memory | unmapped, up to 8 GiB
//
// The memory's first page is unmapped too, so that following a null pointer traps.
#ifndef MOAT_SANDBOX_HOST_WASM_SPACE_HPP
#define MOAT_SANDBOX_HOST_WASM_SPACE_HPP

#include <moat/sandbox/core.hpp>

namespace moat::detail {

class wasm_space {
  public:
    wasm_space();
    wasm_space(const wasm_space &) = delete;
    wasm_space &operator=(const wasm_space &) = delete;
    ~wasm_space();

    moat_wasm_instance *instance() const {
        return reinterpret_cast<moat_wasm_instance *>(memory_ - MOAT_WASM_INSTANCE_BYTES);
    }

    bool could_be_reached(const void *address) const;
    bool open_up_to(std::size_t bytes);
    window window_of(std::size_t bytes) const;

    // Makes the next access fault. A signal handler may call it.
    void shut();

    // Zeroes the instance and all of the memory.
    void wipe();

  private:
    char *reservation_;
    char *memory_;
    std::size_t null_bytes_;
    std::size_t open_bytes_; // no less than the module has asked for
    bool is_shut_ = false;
};

} // namespace moat::detail

#endif
