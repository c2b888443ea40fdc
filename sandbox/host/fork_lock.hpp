#ifndef MOAT_SANDBOX_HOST_FORK_LOCK_HPP
#define MOAT_SANDBOX_HOST_FORK_LOCK_HPP

#include <mutex>

namespace moat::detail {

// Guards all that sandboxes share. fork waits for it, so a child never finds it taken.
std::unique_lock<std::mutex> lock_shared_state();

} // namespace moat::detail

#endif
