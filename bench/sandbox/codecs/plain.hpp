// The system's libraries with no sandbox: the benchmark's baseline, and the tests' reference. They
// read and write the caller's memory directly, reuse the output's, and throw bad_input.
#ifndef CODECS_PLAIN_HPP
#define CODECS_PLAIN_HPP

#include "image.hpp"

#include <string>
#include <string_view>

namespace codecs::plain {

// The file must be exactly one member.
void gunzip(std::string_view file, std::string &output);

void decode_png(std::string_view file, image &output, std::size_t most_pixels = usual_most_pixels);
void decode_jpeg(std::string_view file, image &output, std::size_t most_pixels = usual_most_pixels);

} // namespace codecs::plain

#endif
