#ifndef MOAT_SANDBOX_HOST_PROCESS_DESCRIPTOR_HPP
#define MOAT_SANDBOX_HOST_PROCESS_DESCRIPTOR_HPP

#include "../engine.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <utility>

namespace moat::detail {

class descriptor {
  public:
    descriptor() = default;

    // Takes what a system call returned for `step`. It moves above the standard three: a daemon
    // that has closed those may still write to them, and the child's are about to be replaced.
    descriptor(int number, const std::string &step) : number_(number) {
        if (number >= 0 && number <= STDERR_FILENO) {
            number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            close(number);
        }
        if (number_ < 0) {
            fail_to_start(step);
        }
    }

    descriptor(descriptor &&other) noexcept : number_(other.release()) {}
    descriptor &operator=(descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~descriptor() {
        if (is_open()) {
            close(number_);
        }
    }

    int number() const {
        return number_;
    }
    bool is_open() const {
        return number_ >= 0;
    }
    int release() noexcept {
        return std::exchange(number_, -1);
    }

  private:
    int number_ = -1;
};

} // namespace moat::detail

#endif
