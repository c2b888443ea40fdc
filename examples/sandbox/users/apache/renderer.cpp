#include "renderer.hpp"

#include "cmark_sandbox.hpp"

namespace markdown {
namespace {

std::string render(moat::any_sandbox<cmark_library> &box, std::string_view page,
                   const limits &allowed) {
    box.set_deadline(std::chrono::steady_clock::now() + allowed.time);
    const auto input = box.copy(page.data(), page.size());
    const moat::tainted<char *> output =
        box->cmark_markdown_to_html(input, input.size(), CMARK_OPT_VALIDATE_UTF8);
    // The server only passes these bytes on, under a policy that forbids scripts.
    std::string html = output.verify_string(allowed.memory, moat::any_value);
    box.free(output); // a reset does not free it under moat::none
    return html;
}

// Each page gets a sandbox that is as new, so a parser that was taken over sees no other page.
template <class BackEnd> renderer make_pooled(const limits &allowed) {
    moat::sandbox_options options;
    options.memory_limit = allowed.memory;
    const moat::sandbox_pool<cmark_library, BackEnd> pool(options);
    return [pool, allowed](std::string_view page) {
        moat::lease<cmark_library> box = pool.take();
        return render(box, page, allowed);
    };
}

} // namespace

renderer make_renderer(std::string_view back_end, const limits &allowed) {
    if (back_end == "none") {
        return make_pooled<moat::none>(allowed);
    }
    if (back_end == "wasm") {
        return make_pooled<moat::wasm>(allowed);
    }
    if (back_end == "process") {
        return make_pooled<moat::process>(allowed);
    }
    throw std::invalid_argument("the back end must be none, wasm or process");
}

} // namespace markdown
