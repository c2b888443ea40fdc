#ifndef CODECS_IMAGE_HPP
#define CODECS_IMAGE_HPP

#include "errors.hpp"

#include <cstddef>
#include <vector>

namespace codecs {

// The worst image of this size fits a sandbox's default memory limit.
inline constexpr std::size_t usual_most_pixels = 25'000'000;

// Rows from the top, without padding. A pixel is red, green, blue and perhaps alpha, a byte each.
struct image {
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t channels = 0;
    std::vector<unsigned char> pixels;

    std::size_t row_bytes() const {
        return width * channels;
    }

    bool operator==(const image &other) const {
        return width == other.width && height == other.height && channels == other.channels &&
               pixels == other.pixels;
    }

    // A small file can claim a huge size, and the sandbox's limit does not cover the host's memory.
    void resize(std::size_t columns, std::size_t rows, std::size_t depth, std::size_t most_pixels) {
        if (rows != 0 && columns > most_pixels / rows) {
            throw bad_input("the image has more than " + std::to_string(most_pixels) + " pixels");
        }
        pixels.resize(columns * rows * depth);
        width = columns;
        height = rows;
        channels = depth;
    }
};

} // namespace codecs

#endif
