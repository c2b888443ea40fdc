#ifndef CODECS_ERRORS_HPP
#define CODECS_ERRORS_HPP

#include <moat/sandbox/error.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

namespace codecs {

// The input was refused, and the sandbox can go on. A moat::sandbox_error means instead that the
// library misbehaved or passed a limit.
class bad_input : public std::runtime_error {
  public:
    using runtime_error::runtime_error;
};

// A validator for messages, which may end up on a terminal or in a log.
inline bool is_printable(const std::string &text) {
    return std::all_of(text.begin(), text.end(),
                       [](char each) { return each >= ' ' && each <= '~'; });
}

// Lets the library free its own objects at the end of a scope.
template <class Function> class cleanup {
  public:
    explicit cleanup(Function function) : function_(std::move(function)) {}
    cleanup(const cleanup &) = delete;
    cleanup &operator=(const cleanup &) = delete;

    ~cleanup() {
        try {
            function_();
        } catch (...) { // NOLINT(bugprone-empty-catch)
            // If the sandbox stopped, its next call says so.
        }
    }

  private:
    Function function_;
};

} // namespace codecs

#endif
