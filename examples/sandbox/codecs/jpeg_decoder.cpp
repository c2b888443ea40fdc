// One way to handle a library's longjmp: throw from the callback that would have called it. The
// exception drops the library's frames, and comes out of the call. png_decoder.cpp shows the other.
#include "jpeg_decoder.hpp"

namespace codecs {

void jpeg_decoder::decode(std::string_view file, image &output) {
    const moat::callback refuse(box_, [this](moat::tainted<j_common_ptr> failed) {
        const auto message = box_.make<char>(JMSG_LENGTH_MAX);
        failed->err->format_message(failed, message);
        throw bad_input(message.verify_string(JMSG_LENGTH_MAX, is_printable));
    });
    const auto input = box_.copy(file.data(), file.size());
    const auto errors = box_.make<jpeg_error_mgr>();
    const auto info = box_.make<jpeg_decompress_struct>();
    info->err = box_->jpeg_std_error(errors);
    errors->error_exit = refuse;
    errors->output_message = refuse; // after a warning, libjpeg would make up the missing pixels

    const cleanup destroy([&] { box_->jpeg_destroy_decompress(info); });
    box_->jpeg_create_decompress(info);
    box_->jpeg_mem_src(info, input.cast<unsigned char>(), input.size());
    box_->jpeg_read_header(info, TRUE).verify(moat::one_of(JPEG_HEADER_OK));
    output.resize(info->image_width.verify(moat::in_range(1, JPEG_MAX_DIMENSION)),
                  info->image_height.verify(moat::in_range(1, JPEG_MAX_DIMENSION)), 3,
                  most_pixels_);

    info->out_color_space = JCS_RGB;
    box_->jpeg_start_decompress(info).verify(moat::one_of(TRUE));
    strip_.fill(
        box_, output, strip::usual_rows(output),
        [&](const auto &memory, std::size_t count) { box_->jpeg_read_rows(info, memory, count); });
    box_->jpeg_finish_decompress(info).verify(moat::one_of(TRUE));
}

} // namespace codecs
