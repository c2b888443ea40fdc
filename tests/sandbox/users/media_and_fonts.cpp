// The sandboxed decoders and shaper must give what the plain libraries give, even for bad input.
#include "clips.hpp"
#include "plain.hpp"
#include "read_file.hpp"

#include <gtest/gtest.h>
#include <moat/sandbox/error.hpp>
#include <ogg/ogg.h>

#include <cmath>
#include <numeric>
#include <random>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using testing::IsSubstring;

constexpr clips::video four_k = {3840, 2160, 2};
constexpr clips::video odd_size = {181, 103, 8};
constexpr int damaged_copies = 24;

struct outcome {
    std::string format; // the size or the rate of each piece
    std::string bytes;
    std::string error;

    template <class T> void add(const T *values, std::size_t count) {
        bytes.append(reinterpret_cast<const char *>(values), count * sizeof(T));
    }
    void add(const media::picture &shown) {
        format += std::to_string(shown.width) + "x" + std::to_string(shown.height) + " ";
        add(shown.planes.data(), shown.planes.size());
    }
    void add(const media::sound &piece) {
        format += std::to_string(piece.channels) + "@" + std::to_string(piece.rate) + " ";
        add(piece.samples.data(), piece.samples.size());
    }
    void add(const std::vector<font::glyph> &glyphs) {
        for (const font::glyph &each : glyphs) {
            format += std::to_string(each.id) + "@" + std::to_string(each.cluster) + " ";
            add(&each.x, 1);
            add(&each.y, 1);
        }
    }
};

// A library that crashes in its sandbox fails the test: none of this input crashes the plain one.
outcome attempt(const std::function<void(outcome &)> &work) {
    outcome result;
    try {
        work(result);
    } catch (const moat::sandbox_error &) {
        throw;
    } catch (const std::runtime_error &error) {
        result.error = error.what();
    }
    return result;
}

outcome expect_equal(const outcome &expected, const outcome &found) {
    EXPECT_EQ(found.format, expected.format);
    EXPECT_TRUE(found.bytes == expected.bytes);
    EXPECT_EQ(found.error.empty(), expected.error.empty()) << found.error << expected.error;
    return found;
}

template <auto Decode> outcome decode(const std::string &file) {
    return attempt(
        [&](outcome &result) { Decode(file, [&](const auto &piece) { result.add(piece); }); });
}

template <auto Plain, auto Sandboxed> outcome decode_both(const std::string &file) {
    return expect_equal(decode<Plain>(file), decode<Sandboxed>(file));
}

constexpr auto theora = decode_both<plain::decode_theora, media::decode_theora>;
constexpr auto vp9 = decode_both<plain::decode_vp9, media::decode_vp9>;
constexpr auto vorbis = decode_both<plain::decode_vorbis, media::decode_vorbis>;

// Two decoders could agree on a wrong picture.
void expect_scene(const outcome &found, const clips::video &size) {
    outcome source;
    for (std::size_t frame = 0; frame < size.frames; frame++) {
        source.add(clips::scene(size, frame));
    }
    ASSERT_EQ(found.error, "");
    ASSERT_EQ(found.format, source.format);
    std::size_t difference = 0;
    for (std::size_t index = 0; index < source.bytes.size(); index++) {
        difference += std::abs(static_cast<std::uint8_t>(found.bytes[index]) -
                               static_cast<std::uint8_t>(source.bytes[index]));
    }
    EXPECT_LT(difference, 4 * source.bytes.size());
}

void flip_bits(char *bytes, std::size_t size, int count, std::minstd_rand &random) {
    for (int flipped = 0; flipped < count; flipped++) {
        char &chosen = bytes[random() % size];
        chosen = static_cast<char>(chosen ^ 1 << random() % 8);
    }
}

std::string damaged(std::string file, int seed) {
    std::minstd_rand random(seed);
    flip_bits(file.data(), file.size(), 3, random);
    return file;
}

// Each page keeps a right checksum, or the damage would never reach the codec.
std::string damaged_inside_pages(std::string file, int seed) {
    std::minstd_rand random(seed);
    constexpr int count_of_segments = 26;
    auto *next = reinterpret_cast<unsigned char *>(file.data());
    for (const unsigned char *end = next + file.size(); next != end;) {
        const long header_bytes = count_of_segments + 1 + next[count_of_segments];
        const long body_bytes =
            std::accumulate(next + count_of_segments + 1, next + header_bytes, 0L);
        ogg_page page = {next, header_bytes, next + header_bytes, body_bytes};
        if (ogg_page_bos(&page) == 0 && random() % 2 == 0) {
            flip_bits(reinterpret_cast<char *>(page.body), body_bytes, 3, random);
            ogg_page_checksum_set(&page);
        }
        next = page.body + body_bytes;
    }
    return file;
}

// Some damage must be refused, and some must change the output, or this has tried too little.
void expect_equal_when_damaged(outcome (*run_both)(const std::string &), const std::string &file,
                               std::string (*damage)(std::string, int)) {
    const outcome whole = run_both(file);
    int refused = 0;
    int changed = 0;
    for (int seed = 1; seed <= damaged_copies; seed++) {
        SCOPED_TRACE(seed);
        const outcome found = run_both(damage(file, seed));
        refused += !found.error.empty();
        changed += whole.bytes.compare(0, found.bytes.size(), found.bytes) != 0;
    }
    EXPECT_GT(refused, 0);
    EXPECT_GT(changed, 0);
}

std::string without_end(const std::string &file) {
    return file.substr(0, file.size() - 10);
}

TEST(Theora, Decodes4KAsThePlainLibraryDoes) {
    expect_scene(theora(clips::theora(four_k)), four_k);
}

TEST(Theora, CutsAPictureOfOddSizeOutOfItsFrame) {
    expect_scene(theora(clips::theora(odd_size)), odd_size);
}

TEST(Theora, TreatsDamageAsThePlainLibraryDoes) {
    expect_equal_when_damaged(theora, clips::theora(odd_size), damaged_inside_pages);
}

TEST(Theora, SaysWhatIsWrongWithAFile) {
    const std::string file = clips::theora(odd_size);
    EXPECT_PRED_FORMAT2(IsSubstring, "not Ogg", theora("").error);
    EXPECT_PRED_FORMAT2(IsSubstring, "ends too soon", theora(without_end(file)).error);
    EXPECT_PRED_FORMAT2(IsSubstring, "page of the Ogg file", theora(damaged(file, 1)).error);
    EXPECT_PRED_FORMAT2(IsSubstring, "not Theora", theora(clips::vorbis(100)).error);
}

TEST(Theora, RefusesAPictureThatIsTooWide) {
    const std::string file = clips::theora({media::longest_side + 16, 16, 1});
    EXPECT_THROW(decode<media::decode_theora>(file), moat::sandbox_error);
}

TEST(Vp9, Decodes4KAsThePlainLibraryDoes) {
    expect_scene(vp9(clips::vp9(four_k)), four_k);
}

TEST(Vp9, FollowsAChangeOfSize) {
    constexpr std::size_t header_bytes = 32;
    const outcome found =
        vp9(clips::vp9({33, 17, 2}) + clips::vp9({181, 103, 1}).substr(header_bytes));
    EXPECT_EQ(found.format, "33x17 33x17 181x103 ");
}

TEST(Vp9, TreatsDamageAsThePlainLibraryDoes) {
    // The decoder nearly always notices damage, unless little of a frame follows it.
    expect_equal_when_damaged(vp9, clips::vp9(odd_size), [](std::string file, int seed) {
        std::minstd_rand random(seed);
        const std::size_t tail = seed % 2 == 0 ? file.size() : seed + 2;
        flip_bits(&file[file.size() - tail], tail, 1, random);
        return file;
    });
}

TEST(Vp9, SaysWhatIsWrongWithAFile) {
    constexpr std::size_t first_frame = 44;
    std::string file = clips::vp9(odd_size);
    EXPECT_PRED_FORMAT2(IsSubstring, "not VP9", vp9(std::string(100, 'x')).error);
    EXPECT_PRED_FORMAT2(IsSubstring, "ends too soon", vp9(without_end(file)).error);
    file[first_frame] = 0;
    EXPECT_PRED_FORMAT2(IsSubstring, "libvpx says: Bitstream not supported", vp9(file).error);
}

TEST(Vorbis, Decodes96KilohertzAsThePlainLibraryDoes) {
    constexpr std::size_t length = media::samples_in_a_piece + 1000;
    const outcome found = vorbis(clips::vorbis(length));
    EXPECT_EQ(found.error, "");
    EXPECT_EQ(found.format, "2@96000 2@96000 ");
    std::vector<std::int16_t> samples(length * clips::channels);
    ASSERT_EQ(found.bytes.size(), samples.size() * sizeof samples[0]);
    found.bytes.copy(reinterpret_cast<char *>(samples.data()), found.bytes.size());
    double worst = 0;
    for (std::size_t index = 0; index < samples.size(); index++) {
        const float source = clips::tune(index % clips::channels, index / clips::channels);
        worst = std::max(worst, std::abs(samples[index] / 32768.0 - source));
    }
    EXPECT_LT(worst, 0.1);
}

TEST(Vorbis, TreatsDamageAsThePlainLibraryDoes) {
    expect_equal_when_damaged(vorbis, clips::vorbis(clips::rate / 4), damaged_inside_pages);
}

TEST(Vorbis, SaysWhatIsWrongWithAFile) {
    const std::string file = clips::vorbis(clips::rate);
    std::string with_hole = file;
    with_hole[file.size() / 2] ^= 1;
    EXPECT_PRED_FORMAT2(IsSubstring, "not Ogg Vorbis", vorbis("").error);
    EXPECT_PRED_FORMAT2(IsSubstring, "ends too soon", vorbis(without_end(file)).error);
    EXPECT_PRED_FORMAT2(IsSubstring, "stream is damaged", vorbis(with_hole).error);
}

class memory_file {
  public:
    explicit memory_file(const std::string &bytes) : descriptor_(memfd_create("input", 0)) {
        EXPECT_EQ(write(descriptor_, bytes.data(), bytes.size()), std::ptrdiff_t(bytes.size()));
    }
    memory_file(const memory_file &) = delete;
    memory_file &operator=(const memory_file &) = delete;
    ~memory_file() {
        close(descriptor_);
    }

    std::string path() const {
        return "/proc/self/fd/" + std::to_string(descriptor_);
    }

  private:
    int descriptor_;
};

template <class Shaper> outcome shape_lines(const std::string &font) {
    return attempt([&](outcome &result) {
        Shaper shaper(font, 16);
        result.add(shaper.shape(clips::myanmar_line));
        result.add(shaper.shape(clips::latin_line));
    });
}

outcome graphite(const std::string &font) {
    return expect_equal(shape_lines<plain::shaper>(memory_file(font).path()),
                        shape_lines<font::shaper>(font));
}

TEST(Graphite, ShapesMyanmarAndLatinAsThePlainLibraryDoes) {
    const outcome found = graphite(read_file(clips::font_path));
    EXPECT_EQ(found.error, "");
    EXPECT_NE(found.format, "");
}

TEST(Graphite, PutsTheVowelEBeforeItsConsonant) {
    font::shaper shaper(read_file(clips::font_path), 16);
    const std::vector<font::glyph> glyphs = shaper.shape("နေ");
    ASSERT_EQ(glyphs.size(), 2U);
    EXPECT_EQ(glyphs[1].id, shaper.shape("န").at(0).id);
    EXPECT_LT(glyphs[0].x, glyphs[1].x);
}

TEST(Graphite, TreatsDamageAsThePlainLibraryDoes) {
    // Most of a font is outlines, which shaping hardly reads. The glyphs' widths it does.
    expect_equal_when_damaged(
        graphite, read_file(clips::font_path), [](std::string font, int seed) {
            std::minstd_rand random(seed);
            std::uint32_t widths[2]; // the table's offset and length
            font.copy(reinterpret_cast<char *>(widths), sizeof widths, font.find("hmtx") + 8);
            if (seed % 2 == 0) {
                flip_bits(font.data(), font.size(), 4 * seed, random);
            } else {
                flip_bits(&font[be32toh(widths[0])], be32toh(widths[1]), 4 * seed, random);
            }
            return font;
        });
}

TEST(Graphite, RefusesAFontThatIsCutShort) {
    const std::string font = read_file(clips::font_path);
    for (const std::size_t size : {0, 11, 40, 2000}) {
        EXPECT_PRED_FORMAT2(IsSubstring, "font is damaged", graphite(font.substr(0, size)).error);
    }
}

TEST(Graphite, RefusesABadLineAndGoesOn) {
    font::shaper shaper(read_file(clips::font_path), 16);
    const auto error_of = [&](const std::string &line) {
        return attempt([&](outcome &result) { result.add(shaper.shape(line)); }).error;
    };
    const std::string longest(font::longest_line, '1');
    EXPECT_PRED_FORMAT2(IsSubstring, "not UTF-8", error_of("a\xff!"));
    EXPECT_PRED_FORMAT2(IsSubstring, "has a NUL", error_of({'a', '\0', 'b'}));
    EXPECT_PRED_FORMAT2(IsSubstring, "more than 16384", error_of(longest + "1"));
    EXPECT_EQ(shaper.shape("").size(), 0U);
    EXPECT_EQ(shaper.shape(longest).size(), longest.size());
}

// The format is the exit status. Standard error goes with the output.
outcome run_example(const std::string &command) {
    outcome result;
    std::FILE *pipe = popen(("exec \"$MOAT_EXAMPLES\"/" + command + " 2>&1").c_str(), "r");
    plain::require(pipe != nullptr, "popen");
    for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) {
        result.bytes += static_cast<char>(byte);
    }
    const int status = pclose(pipe);
    result.format = WIFEXITED(status) ? std::to_string(WEXITSTATUS(status)) : "a signal";
    return result;
}

void expect_command_decodes(const std::string &codec, const std::string &file,
                            const outcome &expected) {
    const std::string command = "sandbox-decode " + codec + " ";
    expect_equal({"0", expected.bytes, ""}, run_example(command + memory_file(file).path()));
    const outcome refused = run_example(command + memory_file(without_end(file)).path());
    EXPECT_EQ(refused.format, "1");
    EXPECT_NE(refused.bytes.find("ends too soon\n"), std::string::npos);
}

TEST(ExampleCommands, SandboxDecodeWritesRawOutputOrAMessage) {
    const std::string files[] = {clips::theora(odd_size), clips::vp9(odd_size),
                                 clips::vorbis(clips::rate / 4)};
    expect_command_decodes("theora", files[0], decode<plain::decode_theora>(files[0]));
    expect_command_decodes("vp9", files[1], decode<plain::decode_vp9>(files[1]));
    expect_command_decodes("vorbis", files[2], decode<plain::decode_vorbis>(files[2]));
    EXPECT_EQ(run_example("sandbox-decode gif /dev/null").format, "2");
}

TEST(ExampleCommands, SandboxShapePrintsGlyphsOrAMessage) {
    const font::glyph glyph = plain::shaper(clips::font_path, 16).shape("a").at(0);
    EXPECT_EQ(run_example(std::string("sandbox-shape ") + clips::font_path + " a").bytes,
              std::to_string(glyph.id) + " 0 0.00 0.00\n");
    expect_equal({"1", "sandbox-shape: cannot read /: Is a directory\n", ""},
                 run_example("sandbox-shape / a"));
}

} // namespace
