#ifndef CODECS_GZIP_READER_HPP
#define CODECS_GZIP_READER_HPP

#include "errors.hpp"
#include "zlib_sandbox.hpp"

#include <functional>
#include <string_view>

namespace codecs {

// Decompresses a stream of any length in bounded memory. Like gzip, it takes one or more members,
// and then any number of zero bytes.
class gzip_reader {
  public:
    static constexpr std::size_t buffer_bytes = 256 << 10;

    // Gives the next piece of input, which must last until the next call. At the end it is empty.
    using source = std::function<std::string_view()>;

    gzip_reader(const moat::any_sandbox<zlib_library> &box, source next_piece);

    // Gives the number of bytes, which is zero only at the end or if there is no room. Throws
    // moat::sandbox_error, or bad_input once all that precedes the damage has been given.
    std::size_t read(char *output, std::size_t room);

  private:
    bool has_input();
    bool start_next_member();
    void supply_input();
    std::size_t inflate_into(char *output, std::size_t room);
    std::string why_stuck(int status) const;

    const moat::any_sandbox<zlib_library> &box_;
    source next_piece_;
    moat::owned<z_stream> stream_;
    moat::owned<Bytef> input_;
    moat::owned<Bytef> output_;
    cleanup<std::function<void()>> end_stream_;

    std::string_view unused_;  // the rest of the current piece
    std::size_t supplied_ = 0; // how much of that is in the sandbox
    bool has_seen_input_ = false;
    bool is_at_end_ = false;
    bool is_in_member_ = true;
};

} // namespace codecs

#endif
