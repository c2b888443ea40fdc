#ifndef CODECS_STRIP_HPP
#define CODECS_STRIP_HPP

#include "image.hpp"

#include <moat/sandbox.hpp>

namespace codecs {

// Room in a sandbox for some rows of an image. A call for each row would cost a process sandbox too
// many round trips, and room for the whole image would double its memory and miss the cache.
class strip {
  public:
    static std::size_t usual_rows(const image &output) {
        constexpr std::size_t usual_bytes = 256 << 10;
        return std::clamp<std::size_t>(usual_bytes / output.row_bytes(), 1, output.height);
    }

    // `decode(memory, count)` must make the library write the next `count` rows.
    template <class Decode>
    void fill(const moat::sandbox_base &box, image &output, std::size_t rows, Decode decode) {
        if (memory_.size() < rows * output.row_bytes()) {
            memory_ = {};
            memory_ = box.make<unsigned char>(rows * output.row_bytes());
        }
        for (std::size_t row = 0; row < output.height; row += rows) {
            const std::size_t count = std::min(rows, output.height - row);
            const std::size_t bytes = count * output.row_bytes();
            decode(memory_, count);
            // No colour can harm the host.
            memory_.span(bytes).verify_into(&output.pixels[row * output.row_bytes()], bytes,
                                            moat::any_value);
        }
    }

  private:
    moat::owned<unsigned char> memory_;
};

} // namespace codecs

#endif
