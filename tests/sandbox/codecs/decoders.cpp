// The examples' decoders on each back end, against the plain libraries.
#include "back_ends.hpp"
#include "gzip_reader.hpp"
#include "jpeg_decoder.hpp"
#include "plain.hpp"
#include "png_decoder.hpp"
#include "samples.hpp"

#include <gtest/gtest.h>

#include <random>

namespace codecs {
namespace {

constexpr unsigned mutants = 300;
// A damaged header may claim any size.
constexpr std::size_t most_pixels = 1 << 20;
// Enough for these images, and too little for what a few hundred errors would leak.
constexpr std::size_t little_memory = 2 << 20;

template <class Output> struct outcome {
    Output output{};
    std::string error; // empty if the input was accepted
};

template <class Output, class Decode> outcome<Output> attempt(Decode decode) {
    outcome<Output> result;
    try {
        decode(result.output);
    } catch (const bad_input &error) {
        result.error = error.what();
    }
    return result;
}

std::string mutate(std::string file, unsigned seed) {
    std::mt19937 random(seed);
    const std::size_t place = random() % file.size();
    switch (random() % 8) {
    case 0:
        return file.erase(place);
    case 1:
        return file.erase(place, 1 + random() % 4);
    case 2:
        file[place % 200] = static_cast<char>(random()); // among the headers
        return file;
    default:
        file[place] = static_cast<char>(file[place] ^ 1 << random() % 8);
        return file;
    }
}

// Or most damage would get no further than the checksum of its chunk.
std::string with_right_checksums(std::string png) {
    constexpr std::size_t signature = 8;
    constexpr std::size_t framing = 12;
    auto *bytes = reinterpret_cast<unsigned char *>(png.data());
    for (std::size_t chunk = signature; chunk + framing <= png.size();) {
        const std::size_t length = png_get_uint_32(bytes + chunk);
        if (length > png.size() - chunk - framing) {
            break;
        }
        png_save_uint_32(bytes + chunk + 8 + length, crc32(0, bytes + chunk + 4, length + 4));
        chunk += framing + length;
    }
    return png;
}

template <class Library> class on_back_end : public testing::TestWithParam<const char *> {
  protected:
    void limit_memory() {
        moat::sandbox_options options;
        options.memory_limit = little_memory;
        box = open_sandbox<Library>(GetParam(), options);
    }

    moat::any_sandbox<Library> box = open_sandbox<Library>(GetParam());
};

template <class Library, class Decoder, auto decode_plainly>
class images : public on_back_end<Library> {
  protected:
    static outcome<image> plainly(const std::string &file) {
        return attempt<image>([&](image &output) { decode_plainly(file, output, most_pixels); });
    }

    outcome<image> sandboxed(const std::string &file, std::size_t most = most_pixels) {
        return attempt<image>(
            [&](image &output) { Decoder(this->box, most).decode(file, output); });
    }

    void expect_plain_pixels(const std::string &file) {
        const outcome<image> expected = plainly(file);
        const outcome<image> found = sandboxed(file);
        EXPECT_EQ(expected.error, "");
        EXPECT_EQ(found.error, "");
        EXPECT_TRUE(found.output == expected.output);
    }

    void expect_one_decoder_to_serve(const std::vector<std::string> &files) {
        Decoder decoder(this->box);
        image output;
        for (const std::string &file : files) {
            decoder.decode(file, output);
            EXPECT_TRUE(output == plainly(file).output);
        }
    }

    template <class Damage>
    void expect_plain_verdicts(const std::string &file, Damage damage, bool compares_pixels) {
        unsigned refused = 0;
        for (unsigned seed = 0; seed < mutants; seed++) {
            const std::string mutant = damage(file, seed);
            const outcome<image> expected = plainly(mutant);
            const outcome<image> found = sandboxed(mutant);
            ASSERT_EQ(found.error, expected.error) << "seed " << seed;
            if (compares_pixels && found.error.empty()) {
                ASSERT_TRUE(found.output == expected.output) << "seed " << seed;
            }
            refused += found.error.empty() ? 0 : 1;
        }
        EXPECT_GT(refused, mutants / 10);
        expect_plain_pixels(file);
    }
};

// Its errors are caught by setjmp inside the sandbox.
using png = images<png_library, png_decoder, plain::decode_png>;
// Its errors are thrown by a callback.
using jpeg = images<jpeg_library, jpeg_decoder, plain::decode_jpeg>;

TEST_P(png, every_colour_type_and_depth_gives_the_plain_pixels) {
    const std::pair<int, std::vector<int>> types[] = {{PNG_COLOR_TYPE_GRAY, {1, 2, 4, 8, 16}},
                                                      {PNG_COLOR_TYPE_PALETTE, {1, 2, 4, 8}},
                                                      {PNG_COLOR_TYPE_RGB, {8, 16}},
                                                      {PNG_COLOR_TYPE_GRAY_ALPHA, {8, 16}},
                                                      {PNG_COLOR_TYPE_RGB_ALPHA, {8, 16}}};
    for (const auto &[type, depths] : types) {
        for (const int depth : depths) {
            for (const bool is_interlaced : {false, true}) {
                SCOPED_TRACE(testing::Message() << type << " " << depth << " " << is_interlaced);
                expect_plain_pixels(samples::png(37, 23, {type, depth, is_interlaced}));
                if ((type & PNG_COLOR_MASK_ALPHA) == 0) {
                    expect_plain_pixels(samples::png(37, 23, {type, depth, is_interlaced, true}));
                }
            }
        }
    }
}

TEST_P(png, the_pixels_are_those_that_were_encoded) {
    EXPECT_TRUE(sandboxed(samples::png(90, 60)).output == samples::photograph(90, 60));
}

TEST_P(png, one_decoder_serves_images_smaller_and_larger_than_a_strip) {
    expect_one_decoder_to_serve({samples::png(1, 1), samples::png(401, 250),
                                 samples::png(401, 250, {PNG_COLOR_TYPE_RGB, 8, true}),
                                 samples::png(90'000, 2), samples::png(3, 5)});
}

TEST_P(png, damage_gets_the_plain_verdict_and_leaks_nothing) {
    limit_memory();
    expect_plain_verdicts(samples::png(40, 30), mutate, true);
}

TEST_P(png, damage_behind_right_checksums_gets_the_plain_verdict) {
    expect_plain_verdicts(
        samples::png(40, 30, {PNG_COLOR_TYPE_PALETTE, 4, true, true}),
        [](const std::string &file, unsigned seed) {
            return with_right_checksums(mutate(file, seed));
        },
        true);
}

TEST_P(png, setjmp_inside_the_sandbox_gives_the_message_at_each_stage) {
    const std::string file = samples::png(40, 30);
    EXPECT_EQ(sandboxed("GIF89a, and more").error, "Not a PNG file");
    for (const std::size_t size : {std::size_t{0}, file.size() / 2, file.size() - 1}) {
        EXPECT_EQ(sandboxed(file.substr(0, size)).error, "the data ends too early");
    }
    expect_plain_pixels(file);
}

TEST_P(png, too_many_pixels_are_refused_before_the_host_allocates) {
    const outcome<image> found = sandboxed(samples::png(40, 30), 1199);
    EXPECT_EQ(found.error, "the image has more than 1199 pixels");
    EXPECT_EQ(found.output.pixels.capacity(), 0U);
    EXPECT_EQ(sandboxed(samples::png(40, 30), 1200).error, "");
}

TEST_P(jpeg, every_colour_space_and_coding_gives_the_plain_pixels) {
    using colours = samples::jpeg_colours;
    for (const colours kind : {colours::subsampled, colours::full, colours::grey, colours::rgb}) {
        for (int flags = 0; flags < 8; flags++) {
            SCOPED_TRACE(testing::Message() << static_cast<int>(kind) << " " << flags);
            expect_plain_pixels(samples::jpeg(
                67, 45, {30 + 10 * flags, kind, (flags & 1) != 0, (flags & 2) != 0, flags >= 4}));
        }
    }
}

TEST_P(jpeg, one_decoder_serves_images_smaller_and_larger_than_a_strip) {
    expect_one_decoder_to_serve({samples::jpeg(1, 1), samples::jpeg(401, 451),
                                 samples::jpeg(401, 250, {75, samples::jpeg_colours::full, true}),
                                 samples::jpeg(50'000, 3), samples::jpeg(3, 5)});
}

// Wild coefficients overflow otherwise in the system's SIMD code than in the C that wasm runs.
TEST_P(jpeg, damage_gets_the_plain_verdict_and_leaks_nothing) {
    limit_memory();
    expect_plain_verdicts(samples::jpeg(64, 48), mutate, GetParam() != std::string("wasm"));
}

TEST_P(jpeg, damage_to_a_progressive_image_gets_the_plain_verdict) {
    expect_plain_verdicts(
        samples::jpeg(64, 48, {75, samples::jpeg_colours::full, true, false, true}), mutate,
        GetParam() != std::string("wasm"));
}

TEST_P(jpeg, a_throwing_callback_gives_the_message_at_each_stage) {
    const std::string file = samples::jpeg(64, 48);
    EXPECT_EQ(sandboxed("").error, "Empty input file");
    EXPECT_EQ(sandboxed("GIF89a").error, "Not a JPEG file: starts with 0x47 0x49");
    EXPECT_EQ(sandboxed(file.substr(0, file.size() - 100)).error, "Premature end of JPEG file");
    EXPECT_EQ(sandboxed(file, 100).error, "the image has more than 100 pixels");
    expect_plain_pixels(file);
}

class gzip : public on_back_end<zlib_library> {
  protected:
    outcome<std::string> sandboxed(std::string_view file, std::size_t piece_bytes = SIZE_MAX,
                                   std::size_t room = 1 << 20) {
        gzip_reader reader(box, [&] {
            const std::string_view piece = file.substr(0, piece_bytes);
            file.remove_prefix(piece.size());
            return piece;
        });
        std::string buffer(room, '\0');
        return attempt<std::string>([&](std::string &output) {
            while (const std::size_t count = reader.read(buffer.data(), room)) {
                output.append(buffer, 0, count);
            }
        });
    }
};

TEST_P(gzip, data_longer_than_the_buffers_comes_back_at_every_level) {
    const std::string data = samples::prose(3 * gzip_reader::buffer_bytes);
    for (const int level : {0, 1, 6}) {
        const outcome<std::string> found = sandboxed(samples::gzip(data, level));
        EXPECT_EQ(found.error, "");
        EXPECT_TRUE(found.output == data) << "level " << level;
    }
}

TEST_P(gzip, members_and_padding_may_be_cut_into_any_pieces) {
    const std::string first = samples::prose(300);
    const std::string second = samples::access_log(400);
    const std::string file =
        samples::gzip(first) + samples::gzip("") + samples::gzip(second) + std::string(9, '\0');
    for (const std::size_t piece_bytes : {1, 7, 1000}) {
        for (const std::size_t room : {1, 300, 1000}) {
            const outcome<std::string> found = sandboxed(file, piece_bytes, room);
            EXPECT_EQ(found.error, "");
            EXPECT_EQ(found.output, first + second);
        }
    }
}

TEST_P(gzip, damage_gets_the_plain_verdict_after_the_plain_output_and_leaks_nothing) {
    limit_memory();
    const std::string file = samples::gzip(samples::prose(3000));
    unsigned refused = 0;
    for (unsigned seed = 0; seed < mutants; seed++) {
        const std::string mutant = mutate(file, seed);
        const auto expected =
            attempt<std::string>([&](std::string &output) { plain::gunzip(mutant, output); });
        const outcome<std::string> found = sandboxed(mutant, 500, 1000);
        ASSERT_EQ(found.error.empty(), expected.error.empty()) << "seed " << seed;
        ASSERT_EQ(found.output, expected.output) << "seed " << seed;
        refused += found.error.empty() ? 0 : 1;
    }
    EXPECT_GT(refused, mutants / 2);
    EXPECT_EQ(sandboxed(file).output, samples::prose(3000));
}

const auto back_ends = testing::Values("none", "wasm", "process");
const auto by_name = [](const auto &tested) { return std::string(tested.param); };
INSTANTIATE_TEST_SUITE_P(, png, back_ends, by_name);
INSTANTIATE_TEST_SUITE_P(, jpeg, back_ends, by_name);
INSTANTIATE_TEST_SUITE_P(, gzip, back_ends, by_name);

} // namespace
} // namespace codecs
