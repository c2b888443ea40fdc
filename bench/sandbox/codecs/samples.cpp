#include "samples.hpp"

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <jpeglib.h>
#include <png.h>
#include <zlib.h>

namespace codecs::samples {
namespace {

// SplitMix64's mixer, so that any point's value can be had without those before it.
std::uint64_t hash(std::uint64_t value) {
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

// From -1 to 1, and smooth over `scale` pixels.
float noise(std::size_t x, std::size_t y, std::size_t scale, std::uint64_t layer) {
    const auto corner = [&](std::size_t right, std::size_t down) {
        const std::uint64_t point = (y / scale + down) << 20 | (x / scale + right);
        return static_cast<float>(hash((layer << 10 | scale) << 40 | point) % 2001) / 1000 - 1;
    };
    const auto blend = [&](float from, float to, std::size_t position) {
        return from +
               (to - from) * static_cast<float>(position % scale) / static_cast<float>(scale);
    };
    return blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), y);
}

std::array<float, 3> colour_at(std::size_t x, std::size_t y) {
    const float shape = noise(x, y, 64, 0) + noise(x, y, 16, 0) / 4;
    const float texture = 22 * noise(x, y, 8, 1) + 14 * noise(x, y, 2, 1);
    const float light = 60 * noise(x, y, 256, 1) + (shape > 0 ? 100 + texture : 150 + texture / 6) +
                        2 * noise(x, y, 1, 1);
    const float red = 35 * noise(x, y, 128, 2) + 15 * shape;
    const float blue = 35 * noise(x, y, 32, 3);
    return {light + red, light - (red + blue) / 3, light + blue};
}

// Each power of two is as likely as the next, much as in Zipf's law.
std::string word(std::uint64_t seed) {
    constexpr std::string_view letters = "eeeettaaooiinnsshhrdlcumwfgypb";
    const std::uint64_t bits = hash(seed) % 13 + 1;
    const std::uint64_t rank = hash(~seed) % (1U << bits);
    std::string text;
    for (std::uint64_t length = 2 + hash(rank) % (rank < 32 ? 3 : 8); length != 0; length--) {
        text += letters[hash(rank << 8 | length) % letters.size()];
    }
    return text;
}

void add_palette(png_structp png, png_infop info, int bit_depth) {
    std::vector<png_color> palette(std::size_t{1} << bit_depth);
    std::uint64_t index = 0;
    for (png_color &colour : palette) {
        const std::uint64_t bits = hash(index++);
        colour = {png_byte(bits), png_byte(bits >> 8), png_byte(bits >> 16)};
    }
    png_set_PLTE(png, info, palette.data(), static_cast<int>(palette.size()));
}

void add_transparency(png_structp png, png_infop info) {
    const png_byte alphas[] = {0, 128};
    png_color_16 clear = {0, 1, 1, 1, 1};
    png_set_tRNS(png, info, alphas, sizeof alphas, &clear);
}

void append_to_string(png_structp png, png_bytep data, std::size_t size) {
    static_cast<std::string *>(png_get_io_ptr(png))->append(data, data + size);
}

void choose(jpeg_compress_struct &info, const jpeg_format &format) {
    jpeg_set_defaults(&info);
    if (format.colours == jpeg_colours::full) {
        info.comp_info[0].h_samp_factor = 1;
        info.comp_info[0].v_samp_factor = 1;
    } else if (format.colours != jpeg_colours::subsampled) {
        jpeg_set_colorspace(&info, format.colours == jpeg_colours::grey ? JCS_GRAYSCALE : JCS_RGB);
    }
    jpeg_set_quality(&info, format.quality, TRUE);
    if (format.is_progressive) {
        jpeg_simple_progression(&info);
    }
    info.arith_code = format.is_arithmetic ? TRUE : FALSE;
    info.restart_in_rows = format.has_restarts ? 1 : 0;
}

} // namespace

image photograph(std::size_t width, std::size_t height) {
    image result = {width, height, 3, {}};
    result.pixels.reserve(result.row_bytes() * height);
    for (std::size_t y = 0; y < height; y++) {
        for (std::size_t x = 0; x < width; x++) {
            for (const float value : colour_at(x, y)) {
                result.pixels.push_back(static_cast<unsigned char>(std::clamp(value, 0.F, 255.F)));
            }
        }
    }
    return result;
}

std::string prose(std::size_t size) {
    std::string text;
    for (std::uint64_t index = 0; text.size() < size; index++) {
        text += word(index) + (hash(index) % 12 == 0 ? ".\n" : " ");
    }
    return text.erase(size);
}

std::string access_log(std::size_t size) {
    std::string text;
    for (std::uint64_t line = 0; text.size() < size; line++) {
        text += "192.0.2." + std::to_string(hash(line / 4) % 256) + " - - [" +
                std::to_string(1'700'000'000 + line / 16) + "] \"GET /articles/" + word(line) +
                " HTTP/1.1\" 200 " + std::to_string(hash(line) % 50'000) +
                " \"-\" \"Mozilla/5.0 (X11; Linux x86_64)\"\n";
    }
    return text.erase(size);
}

std::string gzip(std::string_view data, int level) {
    z_stream stream{};
    deflateInit2(&stream, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    std::string file(deflateBound(&stream, data.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(data.data()));
    stream.avail_in = data.size();
    stream.next_out = reinterpret_cast<Bytef *>(file.data());
    stream.avail_out = file.size();
    const int status = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    if (status != Z_STREAM_END) {
        throw std::runtime_error("zlib cannot compress a sample");
    }
    return file.erase(stream.total_out);
}

// Whatever the format, its rows are a photograph's bytes. libpng aborts on an impossible format.
std::string png(std::size_t width, std::size_t height, const png_format &format) {
    std::string file;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_to_string, [](png_structp) {});
    png_set_compression_level(png, format.level);
    png_set_IHDR(png, info, width, height, format.bit_depth, format.colour_type,
                 format.is_interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (format.colour_type == PNG_COLOR_TYPE_PALETTE) {
        add_palette(png, info, format.bit_depth);
    }
    if (format.has_transparency_chunk) {
        add_transparency(png, info);
    }
    png_write_info(png, info);
    const image content = photograph((png_get_rowbytes(png, info) + 2) / 3, height);
    for (int passes = png_set_interlace_handling(png); passes != 0; passes--) {
        for (std::size_t row = 0; row < height; row++) {
            png_write_row(png, &content.pixels[row * content.row_bytes()]);
        }
    }
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    return file;
}

// libjpeg exits on an impossible format.
std::string jpeg(std::size_t width, std::size_t height, const jpeg_format &format) {
    jpeg_error_mgr errors{};
    jpeg_compress_struct info{};
    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    unsigned char *data = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&info, &data, &size);
    info.image_width = width;
    info.image_height = height;
    info.input_components = 3;
    info.in_color_space = JCS_RGB;
    choose(info, format);
    jpeg_start_compress(&info, TRUE);
    image content = photograph(width, height);
    for (std::size_t row = 0; row < height; row++) {
        JSAMPROW start = &content.pixels[row * content.row_bytes()];
        jpeg_write_scanlines(&info, &start, 1);
    }
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    std::string file(data, data + size);
    std::free(data);
    return file;
}

} // namespace codecs::samples
