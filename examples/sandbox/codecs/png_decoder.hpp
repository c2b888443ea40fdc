#ifndef CODECS_PNG_DECODER_HPP
#define CODECS_PNG_DECODER_HPP

#include "png_sandbox.hpp"
#include "strip.hpp"

#include <string_view>

namespace codecs {

// It keeps memory in the sandbox between images, so make a new one after a reset.
class png_decoder {
  public:
    explicit png_decoder(const moat::any_sandbox<png_library> &box,
                         std::size_t most_pixels = usual_most_pixels)
        : box_(box), most_pixels_(most_pixels) {}

    // Reuses the memory of `output`. Throws bad_input or moat::sandbox_error.
    void decode(std::string_view file, image &output);

  private:
    const moat::any_sandbox<png_library> &box_;
    std::size_t most_pixels_;
    strip strip_;
};

} // namespace codecs

#endif
