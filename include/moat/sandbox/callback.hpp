#ifndef MOAT_SANDBOX_CALLBACK_HPP
#define MOAT_SANDBOX_CALLBACK_HPP

#include <moat/sandbox/sandbox.hpp>

namespace moat {

// A host function that one sandbox may call, from when it is first passed or stored until the end
// of its scope. It takes its type from the place where it goes.
//
// An exception from it drops the library's frames, as longjmp would, and comes out of the call.
template <class Function> class callback {
  public:
    callback(const sandbox_base &sandbox, Function function)
        : owner_(detail::inside::of(sandbox)), function_(std::move(function)) {}
    callback(const callback &) = delete;
    callback &operator=(const callback &) = delete;

    ~callback() {
        for (const slot &each : slots_) {
            if (each.epoch == owner_->epoch()) {
                owner_->remove_callback(each.number);
            }
        }
    }

    template <class Result, class... Parameters>
    detail::word moat_address(detail::core &owner, Result (*)(Parameters...)) const {
        static_assert(std::is_invocable_v<Function &, tainted<detail::host_type<Parameters>>...>,
                      "moat: this callback does not take the library's arguments. Each is tainted: "
                      "write moat::tainted<int> for int, moat::tainted<T *> for T *, or auto");
        if (&owner != owner_.get()) {
            detail::fail(failure::misuse, "a callback of one sandbox was given to another");
        }
        const detail::receiver target = {receive<Result, Parameters...>, &function_,
                                         sizeof...(Parameters)};
        if (!slots_.empty() && slots_.front().epoch != owner.epoch()) {
            slots_.clear();
        }
        auto found = slots_.begin();
        while (found != slots_.end() && found->receive != target.receive) {
            ++found;
        }
        if (found == slots_.end()) {
            slots_.reserve(slots_.size() + 1);
            const char *shape = detail::shape_of<Result, Parameters...>;
            slots_.push_back({target.receive, owner.add_callback(shape, target), owner.epoch(), 0});
            found = slots_.end() - 1;
        }
        if (found->trampoline == 0) {
            const detail::word number = found->number;
            found->trampoline = owner.call(MOAT_FIND_TRAMPOLINE, &number, 1);
        }
        return found->trampoline;
    }

  private:
    struct slot {
        decltype(detail::receiver::receive) receive;
        std::uint32_t number;
        std::uint32_t epoch;
        detail::word trampoline;
    };

    template <class Result, class... Parameters>
    static detail::word receive(void *function, detail::core &owner, const detail::word *words) {
        return pass<Result, Parameters...>(*static_cast<Function *>(function), owner, words,
                                           std::index_sequence_for<Parameters...>());
    }

    template <class Result, class... Parameters, std::size_t... Index>
    static detail::word pass(Function &function, [[maybe_unused]] detail::core &owner,
                             [[maybe_unused]] const detail::word *words,
                             std::index_sequence<Index...>) {
        using returned = decltype(function(detail::decode<Parameters>(owner, 0)...));
        static_assert(std::is_void_v<Result> == std::is_void_v<returned>,
                      "moat: this callback must return a value if the library's type does, and "
                      "otherwise nothing");
        static_assert(!detail::is_scoped<returned>,
                      "moat: this memory would be freed as it is returned. Use release()");
        if constexpr (std::is_void_v<returned>) {
            function(detail::decode<Parameters>(owner, words[Index])...);
            return 0;
        } else {
            return detail::encode<Result>(
                owner, function(detail::decode<Parameters>(owner, words[Index])...));
        }
    }

    std::shared_ptr<detail::core> owner_;
    mutable Function function_;
    mutable std::vector<slot> slots_; // one for each type under which it was given
};

} // namespace moat

#endif
