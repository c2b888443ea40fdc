#include "gzip_reader.hpp"

namespace codecs {
namespace {

constexpr int gzip_format = 16 + MAX_WBITS;
constexpr std::size_t longest_message = 100;

} // namespace

gzip_reader::gzip_reader(const moat::any_sandbox<zlib_library> &box, source next_piece)
    : box_(box), next_piece_(std::move(next_piece)), stream_(box.make<z_stream>()),
      input_(box.make<Bytef>(buffer_bytes)), output_(box.make<Bytef>(buffer_bytes)),
      end_stream_([this] { box_->inflateEnd(stream_); }) {
    box_->inflateInit2(stream_, gzip_format).verify(moat::one_of(Z_OK));
}

std::size_t gzip_reader::read(char *output, std::size_t room) {
    std::size_t count = 0;
    while (count == 0 && room != 0 && (is_in_member_ || start_next_member())) {
        supply_input();
        count = inflate_into(output, std::min(room, output_.size()));
    }
    return count;
}

bool gzip_reader::has_input() {
    if (unused_.empty() && !is_at_end_) {
        unused_ = next_piece_();
        is_at_end_ = unused_.empty();
        has_seen_input_ |= !is_at_end_;
    }
    return !is_at_end_;
}

bool gzip_reader::start_next_member() {
    if (has_input() && unused_.front() != '\0') {
        box_->inflateReset(stream_).verify(moat::one_of(Z_OK));
        is_in_member_ = true;
        return true;
    }
    for (; has_input(); unused_ = {}) {
        if (unused_.find_first_not_of('\0') != std::string_view::npos) {
            throw bad_input("there is garbage after the compressed data");
        }
    }
    return false;
}

void gzip_reader::supply_input() {
    if (supplied_ == 0 && has_input()) {
        supplied_ = std::min(unused_.size(), input_.size());
        input_.copy_from(unused_.data(), supplied_);
        stream_->next_in = input_;
        stream_->avail_in = supplied_;
    }
}

std::size_t gzip_reader::inflate_into(char *output, std::size_t room) {
    stream_->next_out = output_;
    stream_->avail_out = room;
    const int status = box_->inflate(stream_, Z_NO_FLUSH)
                           .verify(moat::one_of(Z_OK, Z_STREAM_END, Z_BUF_ERROR, Z_DATA_ERROR));
    const std::size_t used = supplied_ - stream_->avail_in.verify(moat::in_range(0, supplied_));
    const std::size_t made = room - stream_->avail_out.verify(moat::in_range(0, room));
    // zlib repeats an error on the next call. Whatever it says, it cannot keep the host looping.
    if (used == 0 && made == 0) {
        throw bad_input(why_stuck(status));
    }
    output_.span(made).verify_into(output, room, moat::any_value);
    unused_.remove_prefix(used);
    supplied_ -= used;
    is_in_member_ = status != Z_STREAM_END;
    return made;
}

std::string gzip_reader::why_stuck(int status) const {
    if (status == Z_DATA_ERROR) {
        return "the data is damaged: " + stream_->msg.verify_string(longest_message, is_printable);
    }
    if (!is_at_end_) {
        return "zlib makes no progress";
    }
    return has_seen_input_ ? "the data ends too early" : "the input is empty";
}

} // namespace codecs
