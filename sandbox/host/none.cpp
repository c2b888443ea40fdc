// The `none` back end: direct calls, with the same types and no protection.
#include "engine.hpp"

#include <csetjmp>
#include <utility>

namespace moat::detail {
namespace {

class none_engine;

struct open_call {
    none_engine *engine;
    std::jmp_buf unwound;
};

[[gnu::tls_model("initial-exec")]] thread_local open_call *innermost;

class none_engine final : public engine {
  public:
    none_engine(core &served, const moat_none_module &module) : engine(served), module_(module) {}

    void start(time_point /*deadline*/) override {
        constexpr word null_page = 4096;
        owner.memory = {null_page, INT64_MAX, reinterpret_cast<char *>(null_page)};
    }

    word call(std::uint32_t request, const word *words, std::size_t /*count*/,
              time_point /*deadline*/) override {
        open_call open;
        open.engine = this;
        open_call *const outer = innermost;
        innermost = &open;
        if (_setjmp(open.unwound) != 0) {
            innermost = outer;
            std::rethrow_exception(take_thrown());
        }
        const word result = module_.serve(request, words);
        innermost = outer;
        return result;
    }

    using engine::answer;

  private:
    const moat_none_module &module_;
};

} // namespace

back_end back_end_of(const moat_none_module &module) {
    return back_end_with<none_engine>(module, false);
}

extern "C" std::uint64_t moat_none_call_host(std::uint32_t callback, const std::uint64_t *words) {
    if (innermost == nullptr) {
        fail(failure::misuse, "a callback was called from outside a call into its sandbox");
    }
    word result = 0;
    if (!innermost->engine->answer(callback, words, MOAT_MOST_WORDS, result)) {
        _longjmp(innermost->unwound, 1);
    }
    return result;
}

} // namespace moat::detail
