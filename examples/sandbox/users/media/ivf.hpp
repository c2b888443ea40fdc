// IVF is only a header, and a length before each frame, so the host can afford to read it.
#ifndef MOAT_EXAMPLES_IVF_HPP
#define MOAT_EXAMPLES_IVF_HPP

#include <stdexcept>
#include <string_view>

namespace media {

class ivf_reader {
  public:
    explicit ivf_reader(std::string_view file) : unread_(file) {
        const std::string_view header = take(file_header_bytes);
        if (header.substr(0, 4) != "DKIF" || header.substr(8, 4) != "VP90") {
            throw std::runtime_error("the file is not VP9 in IVF");
        }
    }

    bool is_at_end() const {
        return unread_.empty();
    }

    std::string_view read_frame() {
        const std::string_view header = take(frame_header_bytes);
        std::size_t length = 0;
        for (int index = 3; index >= 0; index--) {
            length = length << 8 | static_cast<unsigned char>(header[index]);
        }
        if (length == 0) {
            throw std::runtime_error("a frame of the IVF file is empty");
        }
        return take(length);
    }

  private:
    static constexpr std::size_t file_header_bytes = 32;
    static constexpr std::size_t frame_header_bytes = 12;

    std::string_view take(std::size_t bytes) {
        if (bytes > unread_.size()) {
            throw std::runtime_error("the file is not IVF, or it ends too soon");
        }
        const std::string_view taken = unread_.substr(0, bytes);
        unread_.remove_prefix(bytes);
        return taken;
    }

    std::string_view unread_;
};

} // namespace media

#endif
