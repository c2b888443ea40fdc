#ifndef MOAT_SANDBOX_OPTIONS_HPP
#define MOAT_SANDBOX_OPTIONS_HPP

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace moat {

// The back ends.
struct none {};
struct wasm {};
struct process {};

enum class waiting { adaptive, spin, sleep };

// Set fields by name: later releases add more.
struct sandbox_options {
    std::size_t memory_limit = std::size_t{256} << 20;
    std::chrono::nanoseconds time_limit{0}; // for each call; zero is none

    // For the process back end.
    moat::waiting waiting = moat::waiting::adaptive;
    std::vector<std::string> environment; // NAME=VALUE; nothing is inherited
    std::string program;                  // run this NAME_guest file, and not the built-in copy
};

} // namespace moat

#endif
