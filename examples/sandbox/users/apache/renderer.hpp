#ifndef MOAT_EXAMPLES_RENDERER_HPP
#define MOAT_EXAMPLES_RENDERER_HPP

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace markdown {

// Both are for one page. The back end `none` cannot enforce them.
struct limits {
    std::chrono::milliseconds time{2000};
    std::size_t memory = std::size_t{64} << 20;
};

// Turns Markdown into HTML, or throws. Any thread may call it, also after a fork.
using renderer = std::function<std::string(std::string_view page)>;

// Starts no sandbox yet. Throws unless the back end is none, wasm or process.
renderer make_renderer(std::string_view back_end, const limits &allowed);

} // namespace markdown

#endif
