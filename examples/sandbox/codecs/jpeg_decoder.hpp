#ifndef CODECS_JPEG_DECODER_HPP
#define CODECS_JPEG_DECODER_HPP

#include "jpeg_sandbox.hpp"
#include "strip.hpp"

#include <string_view>

namespace codecs {

// It keeps memory in the sandbox between images, so make a new one after a reset.
class jpeg_decoder {
  public:
    explicit jpeg_decoder(const moat::any_sandbox<jpeg_library> &box,
                          std::size_t most_pixels = usual_most_pixels)
        : box_(box), most_pixels_(most_pixels) {}

    // Reuses the memory of `output`. Throws bad_input or moat::sandbox_error.
    void decode(std::string_view file, image &output);

  private:
    const moat::any_sandbox<jpeg_library> &box_;
    std::size_t most_pixels_;
    strip strip_;
};

} // namespace codecs

#endif
