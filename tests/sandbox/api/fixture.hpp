#ifndef TESTS_SANDBOX_FIXTURE_HPP
#define TESTS_SANDBOX_FIXTURE_HPP

#include "subject_sandbox.hpp"

#include <gtest/gtest.h>

#include <sys/wait.h>
#include <unistd.h>

using subject = moat::any_sandbox<subject_library>;
using moat::any_value;
using moat::failure;
using moat::tainted;
using namespace std::chrono_literals;

inline subject start(const std::string &back_end, const moat::sandbox_options &options = {}) {
    if (back_end == "none") {
        return moat::sandbox<subject_library, moat::none>(options);
    }
    if (back_end == "wasm") {
        return moat::sandbox<subject_library, moat::wasm>(options);
    }
    return moat::sandbox<subject_library, moat::process>(options);
}

struct on_back_end : testing::TestWithParam<std::string> {
    subject box = start(GetParam());
};

#define RUN_ON(suite, ...)                                                 \
    INSTANTIATE_TEST_SUITE_P(sandbox, suite, testing::Values(__VA_ARGS__), \
                             [](const auto &each) { return each.param; })

template <class Tainted> auto plain(const Tainted &value) {
    return value.verify(any_value);
}

template <class Action>
testing::AssertionResult fails(failure kind, const std::string &text, Action action) {
    try {
        action();
    } catch (const moat::sandbox_error &error) {
        if (error.kind() == kind && std::string(error.what()).find(text) != std::string::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "kind " << static_cast<int>(error.kind()) << ": " << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

#define EXPECT_FAILS(kind, text, ...) \
    EXPECT_TRUE(fails(failure::kind, text, [&] { (void)(__VA_ARGS__); }))

// Runs `action` in a fork, and gives the status for waitpid's macros: zero if its checks held.
template <class Action> int status_of_fork(Action action) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        action();
        std::fflush(stdout);
        _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

#endif
