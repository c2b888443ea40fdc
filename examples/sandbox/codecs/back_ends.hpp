// Chooses a back end at run time. A program that needs only one names it in the sandbox's type.
#ifndef CODECS_BACK_ENDS_HPP
#define CODECS_BACK_ENDS_HPP

#include <moat/sandbox.hpp>

#include <stdexcept>
#include <string>

namespace codecs {

template <class Library>
moat::any_sandbox<Library> open_sandbox(const std::string &back_end,
                                        const moat::sandbox_options &options = {}) {
    if (back_end == "none") {
        return moat::sandbox<Library, moat::none>(options);
    }
    if (back_end == "wasm") {
        return moat::sandbox<Library, moat::wasm>(options);
    }
    if (back_end == "process") {
        return moat::sandbox<Library, moat::process>(options);
    }
    throw std::invalid_argument("there is no back end '" + back_end + "'");
}

} // namespace codecs

#endif
