// What the decoders share: their limits, and the way of a picture out of a sandbox.
#ifndef MOAT_EXAMPLES_DECODING_HPP
#define MOAT_EXAMPLES_DECODING_HPP

#include "media.hpp"

#include <moat/sandbox.hpp>

#include <array>

namespace media {

inline moat::sandbox_options decoder_limits() {
    moat::sandbox_options options;
    options.memory_limit = std::size_t{1} << 30; // VP9 may keep a dozen pictures
    options.time_limit = std::chrono::seconds(30);
    return options;
}

// These stay tainted. Wherever they lead, each row is checked to lie in the sandbox.
struct plane {
    moat::tainted<const std::uint8_t *> first_row;
    moat::tainted<std::ptrdiff_t> stride;
};

inline std::uint8_t *copy_plane(const plane &from, std::size_t width, std::size_t height,
                                std::uint8_t *to) {
    moat::tainted<const std::uint8_t *> row = from.first_row;
    for (std::size_t count = 0; count < height; count++) {
        row.span(width).verify_into(to, width, moat::any_value); // any byte is a colour
        row += from.stride;
        to += width;
    }
    return to;
}

// The picture's width and height, which the caller has verified, decide how much is written.
inline void copy_planes(const std::array<plane, 3> &from, picture &to) {
    const std::size_t chroma_width = (to.width + 1) / 2;
    const std::size_t chroma_height = (to.height + 1) / 2;
    to.planes.resize(to.width * to.height + 2 * chroma_width * chroma_height);
    std::uint8_t *next = copy_plane(from[0], to.width, to.height, to.planes.data());
    next = copy_plane(from[1], chroma_width, chroma_height, next);
    copy_plane(from[2], chroma_width, chroma_height, next);
}

} // namespace media

#endif
