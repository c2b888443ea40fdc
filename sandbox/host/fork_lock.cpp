#include "fork_lock.hpp"

#include <pthread.h>

namespace moat::detail {
namespace {

std::mutex shared_state;
pthread_once_t registered = PTHREAD_ONCE_INIT;

void register_with_fork() {
    const auto unlock = [] { shared_state.unlock(); };
    pthread_atfork([] { shared_state.lock(); }, unlock, unlock);
}

} // namespace

std::unique_lock<std::mutex> lock_shared_state() {
    pthread_once(&registered, register_with_fork);
    return std::unique_lock(shared_state);
}

} // namespace moat::detail
