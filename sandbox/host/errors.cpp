#include "engine.hpp"

#include <cerrno>
#include <system_error>

namespace moat::detail {

void fail(failure kind, const char *text) {
    throw sandbox_error(kind, text);
}

void reject(const std::string &what, source_line where) {
    throw sandbox_error(failure::rejected, std::string(where.file) + ":" +
                                               std::to_string(where.line) + ": " + what +
                                               " from the sandbox was rejected");
}

void fail_to_start(const std::string &step) {
    const std::string cause = std::generic_category().message(errno);
    throw sandbox_error(failure::cannot_start, "a sandbox cannot " + step + ": " + cause);
}

} // namespace moat::detail
