// All that a C program needs in C++. Only verified copies leave it, and no exception does.
#include "safe_png.h"

#include "png_decoder.hpp"

#include <cstdio>
#include <cstdlib>

namespace {

moat::sandbox_options limits() {
    moat::sandbox_options options;
    options.time_limit = std::chrono::seconds(60);
    return options;
}

// Each image gets a sandbox that holds nothing of an earlier one.
codecs::image decode(std::string_view file) {
    static const moat::sandbox_pool<png_library, moat::wasm> pool(limits());
    const auto box = pool.take();
    codecs::image image;
    codecs::png_decoder(box).decode(file, image);
    return image;
}

unsigned char *copy_for_c(const std::vector<unsigned char> &pixels) {
    auto *copy = static_cast<unsigned char *>(std::malloc(pixels.size()));
    if (copy == nullptr) {
        throw std::bad_alloc();
    }
    std::copy(pixels.begin(), pixels.end(), copy);
    return copy;
}

} // namespace

bool safe_png_decode(const char *file, size_t size, safe_png *result) {
    *result = {};
    try {
        const codecs::image image = decode({file, size});
        *result = {image.width, image.height, image.channels, copy_for_c(image.pixels), ""};
        return true;
    } catch (const std::exception &error) {
        std::snprintf(result->error, sizeof result->error, "%s", error.what());
        return false;
    }
}
