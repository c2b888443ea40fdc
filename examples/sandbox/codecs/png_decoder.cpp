// One way to handle a library's longjmp: catch it inside the sandbox, as png_reader.h does, and
// return a status. jpeg_decoder.cpp shows the other.
#include "png_decoder.hpp"

namespace codecs {
namespace {

void require(moat::tainted<bool> has_worked, moat::tainted<png_reader *> reader) {
    if (!has_worked.verify(moat::any_value)) {
        throw bad_input(reader->message.verify_string(sizeof png_reader::message, is_printable));
    }
}

} // namespace

void png_decoder::decode(std::string_view file, image &output) {
    const auto input = box_.copy(file.data(), file.size());
    const auto reader = box_.make<png_reader>();
    reader->input = input.cast<unsigned char>();
    reader->input_left = input.size();

    const cleanup destroy([&] { box_->png_reader_destroy(reader); });
    require(box_->png_reader_start(reader), reader);
    output.resize(reader->width.verify(moat::in_range(1, PNG_USER_WIDTH_MAX)),
                  reader->height.verify(moat::in_range(1, PNG_USER_HEIGHT_MAX)),
                  reader->channels.verify(moat::one_of(3, 4)), most_pixels_);

    const int passes = reader->passes.verify(moat::one_of(1, PNG_INTERLACE_ADAM7_PASSES));
    const std::size_t rows = passes == 1 ? strip::usual_rows(output) : output.height;
    strip_.fill(box_, output, rows, [&](const auto &memory, std::size_t count) {
        require(box_->png_reader_read(reader, memory, count), reader);
    });
    require(box_->png_reader_finish(reader), reader);
}

} // namespace codecs
