#include "plain.hpp"

#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>
#include <png.h>
#include <zlib.h>

namespace codecs::plain {
namespace {

// No frame between run() and fail() may have a destructor.
class error_scope {
  public:
    template <class Work> void run(Work work) {
        if (setjmp(target_) != 0) {
            throw bad_input(message_);
        }
        work();
    }

    [[noreturn]] static void fail(void *scope, const char *message) {
        auto &self = *static_cast<error_scope *>(scope);
        self.message_ = message;
        std::longjmp(self.target_, 1);
    }

  private:
    std::jmp_buf target_{};
    std::string message_;
};

void on_png_error(png_structp png, const char *message) {
    error_scope::fail(png_get_error_ptr(png), message);
}

void on_png_input(png_structp png, png_bytep to, std::size_t bytes) {
    auto &rest = *static_cast<std::string_view *>(png_get_io_ptr(png));
    if (bytes > rest.size()) {
        png_error(png, "the data ends too early");
    }
    rest.remove_prefix(rest.copy(reinterpret_cast<char *>(to), bytes));
}

void read_png(png_structp png, png_infop info, image &output, std::size_t most_pixels) {
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    output.resize(png_get_image_width(png, info), png_get_image_height(png, info),
                  png_get_channels(png, info), most_pixels);
    for (int pass = 0; pass < passes; pass++) {
        for (std::size_t row = 0; row < output.height; row++) {
            png_read_row(png, &output.pixels[row * output.row_bytes()], nullptr);
        }
    }
    png_read_end(png, nullptr);
}

void on_jpeg_error(j_common_ptr info) {
    char message[JMSG_LENGTH_MAX];
    info->err->format_message(info, message);
    error_scope::fail(info->client_data, message);
}

void read_jpeg(jpeg_decompress_struct &info, image &output, std::size_t most_pixels) {
    jpeg_read_header(&info, TRUE);
    output.resize(info.image_width, info.image_height, 3, most_pixels);
    info.out_color_space = JCS_RGB;
    jpeg_start_decompress(&info);
    while (info.output_scanline < output.height) {
        JSAMPROW first = &output.pixels[info.output_scanline * output.row_bytes()];
        JSAMPROW rows[] = {first, first + output.row_bytes()};
        jpeg_read_scanlines(&info, rows, output.height - info.output_scanline == 1 ? 1 : 2);
    }
    jpeg_finish_decompress(&info);
}

} // namespace

void gunzip(std::string_view file, std::string &output) {
    z_stream stream{};
    const cleanup end([&] { inflateEnd(&stream); });
    int status = inflateInit2(&stream, 16 + MAX_WBITS);
    stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(file.data()));
    stream.avail_in = file.size();
    while (status == Z_OK) {
        if (stream.total_out == output.size()) {
            output.resize(2 * output.size() + 1);
        }
        stream.next_out = reinterpret_cast<Bytef *>(&output[stream.total_out]);
        stream.avail_out = output.size() - stream.total_out;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    output.resize(stream.total_out);
    if (status != Z_STREAM_END || stream.avail_in != 0) {
        throw bad_input(stream.msg == nullptr ? "it is not one whole member" : stream.msg);
    }
}

void decode_png(std::string_view file, image &output, std::size_t most_pixels) {
    error_scope scope;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &scope, on_png_error,
                                             [](png_structp, const char *) {});
    png_infop info = png_create_info_struct(png);
    const cleanup destroy([&] { png_destroy_read_struct(&png, &info, nullptr); });
    png_set_read_fn(png, &file, on_png_input);
    scope.run([&] { read_png(png, info, output, most_pixels); });
}

void decode_jpeg(std::string_view file, image &output, std::size_t most_pixels) {
    error_scope scope;
    jpeg_error_mgr errors{};
    jpeg_decompress_struct info{};
    info.err = jpeg_std_error(&errors);
    info.client_data = &scope;
    errors.error_exit = on_jpeg_error;
    errors.output_message = on_jpeg_error;
    const cleanup destroy([&] { jpeg_destroy_decompress(&info); });
    scope.run([&] {
        jpeg_create_decompress(&info);
        jpeg_mem_src(&info, reinterpret_cast<const unsigned char *>(file.data()), file.size());
        read_jpeg(info, output, most_pixels);
    });
}

} // namespace codecs::plain
