// Makes the Apache module call cmark directly, whichever back end its directive names.
#include "renderer.hpp"

#include <cmark.h>

#include <cstdlib>
#include <memory>

markdown::renderer markdown::make_renderer(std::string_view /*back_end*/,
                                           const limits & /*allowed*/) {
    return [](std::string_view page) {
        const std::unique_ptr<char, void (*)(void *)> html(
            cmark_markdown_to_html(page.data(), page.size(), CMARK_OPT_VALIDATE_UTF8), std::free);
        return std::string(html.get());
    };
}
