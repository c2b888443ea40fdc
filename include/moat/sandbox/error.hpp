#ifndef MOAT_SANDBOX_ERROR_HPP
#define MOAT_SANDBOX_ERROR_HPP

#include <stdexcept>
#include <string>

namespace moat {

enum class failure {
    cannot_start,
    crashed, // or trapped, exited, or broke the rules of calling
    deadline,
    memory_limit,
    bad_pointer, // null, or it leads out of the sandbox or of its span
    rejected,    // by a validator, or a number does not fit
    misuse,      // the host's own mistake
};

class sandbox_error : public std::runtime_error {
  public:
    sandbox_error(failure kind, const std::string &text) : runtime_error(text), kind_(kind) {}

    failure kind() const noexcept {
        return kind_;
    }

  private:
    failure kind_;
};

namespace detail {

// As a default argument, this is the caller's place.
struct source_line {
    explicit source_line(const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : file(in), line(at) {}
    const char *file;
    int line;
};

[[noreturn]] void fail(failure kind, const char *text);
[[noreturn]] void reject(const std::string &what, source_line where);

} // namespace detail
} // namespace moat

#endif
