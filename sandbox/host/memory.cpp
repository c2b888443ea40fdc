// Strings, and the accesses that miss a sandbox's window.
#include "entry.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <optional>

namespace moat::detail {

void core::refuse(word address, word bytes) const {
    if (is_stopped_) {
        fail_as_stopped();
    }
    char text[120];
    std::snprintf(text, sizeof text,
                  "%" PRIu64 " bytes at %#" PRIx64 " do not lie in the sandbox's memory", bytes,
                  address);
    fail(failure::bad_pointer, text);
}

void core::read_elsewhere(word address, void *to, std::size_t bytes) {
    const entry held(*this);
    held.start_clock();
    for (std::size_t done = 0; done < bytes;) {
        const std::size_t more =
            is_stopped_ ? 0
                        : engine_->read_unshared(address + done, static_cast<char *>(to) + done,
                                                 bytes - done);
        if (more == 0) {
            refuse(address, bytes);
        }
        done += more;
    }
}

void core::write_elsewhere(word address, const void *from, std::size_t bytes) {
    const entry held(*this);
    held.start_clock();
    for (std::size_t done = 0; done < bytes;) {
        const std::size_t more =
            is_stopped_ ? 0
                        : engine_->write_unshared(
                              address + done, static_cast<const char *>(from) + done, bytes - done);
        if (more == 0) {
            refuse(address, bytes);
        }
        done += more;
    }
}

// A result that is longer than `most_length` means that the string is too.
std::string core::read_string(word address, std::size_t most_length) {
    constexpr std::size_t step = 1024;
    std::string text;
    std::optional<entry> held;
    while (text.size() <= most_length) {
        const word next = address + text.size();
        char part[step];
        std::size_t count = std::min(step - 1, most_length - text.size()) + 1;
        if (const char *shared = find(next, 1)) {
            count = std::min<word>(count, memory.first + memory.size - next);
            // Under moat::none, what follows the terminator may not be there.
            count = std::min(count, strnlen(shared, count) + 1);
            read(next, part, count);
        } else {
            if (!held) {
                held.emplace(*this).start_clock();
            }
            count = is_stopped_ ? 0 : engine_->read_unshared(next, part, count);
        }
        if (count == 0 || text.size() > options.memory_limit) {
            refuse(address, text.size() + 1);
        }
        const std::size_t length = strnlen(part, count);
        text.append(part, length);
        if (length < count) {
            break;
        }
    }
    return text;
}

} // namespace moat::detail
