// What a back end does for a core.
#ifndef MOAT_SANDBOX_HOST_ENGINE_HPP
#define MOAT_SANDBOX_HOST_ENGINE_HPP

#include <moat/sandbox/core.hpp>

#include <exception>

namespace moat::detail {

inline constexpr time_point no_deadline = time_point::max();

class engine {
  public:
    explicit engine(core &served) : owner(served) {}
    engine(const engine &) = delete;
    engine &operator=(const engine &) = delete;
    virtual ~engine() = default;

    // Brings the library to its first state, and sets the owner's window. It is called again for
    // each reset, also after it has failed.
    virtual void start(time_point deadline) = 0;

    virtual word call(std::uint32_t request, const word *words, std::size_t count,
                      time_point deadline) = 0;

    // For memory of the library that lies outside the window. They give how many bytes they copied.
    virtual std::size_t read_unshared(word /*address*/, void * /*to*/, std::size_t /*bytes*/) {
        return 0;
    }
    virtual std::size_t write_unshared(word /*address*/, const void * /*from*/,
                                       std::size_t /*bytes*/) {
        return 0;
    }

    // For a library that runs on its own, and so can go on after a failure or end between calls.
    virtual void halt() noexcept {}
    virtual bool has_died() const {
        return false;
    }

  protected:
    // Runs the callback that the library asks for, on a private copy of at most `room` words. If it
    // gives false, the library's frames must be dropped and take_thrown() rethrown.
    bool answer(word callback, const void *words, std::size_t room, word &result) noexcept;
    std::exception_ptr take_thrown() noexcept;

    bool is_stopped() const {
        return owner.is_stopped_;
    }

    // These make the sandbox unusable.
    [[noreturn]] void stop_as_crashed(const std::string &reason);
    [[noreturn]] void stop_at_deadline();
    [[noreturn]] void stop_at_memory_limit();
    void abandon() noexcept;

    core &owner;

  private:
    std::exception_ptr thrown_;
};

template <class Engine, class Module> back_end back_end_with(const Module &module, bool is_narrow) {
    if (module.version != MOAT_BINDINGS_VERSION) {
        fail(failure::cannot_start, "the bindings are of another version. Run `moat sandbox bind`");
    }
    const auto make = [](core &owner, const void *untyped) -> std::unique_ptr<engine> {
        return std::make_unique<Engine>(owner, *static_cast<const Module *>(untyped));
    };
    return {make, &module, is_narrow};
}

// Adds errno's text.
[[noreturn]] void fail_to_start(const std::string &step);

} // namespace moat::detail

#endif
