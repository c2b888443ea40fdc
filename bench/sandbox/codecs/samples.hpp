// Inputs for the benchmark and the tests. They are the same in every run.
#ifndef CODECS_SAMPLES_HPP
#define CODECS_SAMPLES_HPP

#include "image.hpp"

#include <string>
#include <string_view>

namespace codecs::samples {

// RGB with detail at every scale, some sharp edges, and a sensor's noise.
image photograph(std::size_t width, std::size_t height);

// Made-up words, of which a few are common. It compresses about as English does.
std::string prose(std::size_t size);

// A web server's log. It compresses about tenfold.
std::string access_log(std::size_t size);

std::string gzip(std::string_view data, int level = 6);

struct png_format {
    int colour_type = 2; // RGB
    int bit_depth = 8;
    bool is_interlaced = false;
    bool has_transparency_chunk = false;
    int level = 6;
};

std::string png(std::size_t width, std::size_t height, const png_format &format = {});

enum class jpeg_colours { subsampled, full, grey, rgb };

struct jpeg_format {
    int quality = 75;
    jpeg_colours colours = jpeg_colours::subsampled;
    bool is_progressive = false;
    bool is_arithmetic = false;
    bool has_restarts = false;
};

std::string jpeg(std::size_t width, std::size_t height, const jpeg_format &format = {});

} // namespace codecs::samples

#endif
