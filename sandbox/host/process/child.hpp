// The process that runs a library.
#ifndef MOAT_SANDBOX_HOST_PROCESS_CHILD_HPP
#define MOAT_SANDBOX_HOST_PROCESS_CHILD_HPP

#include "descriptor.hpp"

#include <csignal>

namespace moat::detail {

class child {
  public:
    // Call it under lock_shared_state(), so that no fork copies the lifeline unnoticed.
    void start(const core &owner, const descriptor &program, const descriptor &region);

    bool has_ended() const;

    // Kills it if need be. The result's si_pid is zero if the host's own wait() took the status.
    siginfo_t end() noexcept;

    // The end of what it has printed, made harmless.
    std::string last_words() const;

    // Closes the descriptors and no more, as is right in the child of a fork.
    void let_go() noexcept;

  private:
    descriptor process_;

    // The kernel kills the child when this socket closes, however the host ends; PR_SET_PDEATHSIG
    // would kill it with the thread that started it. What the child prints also comes here.
    descriptor lifeline_;
};

} // namespace moat::detail

#endif
