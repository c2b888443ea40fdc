// Each library in a sandbox against the plain one, from the host's memory to the host's memory.
#include "back_ends.hpp"
#include "gzip_reader.hpp"
#include "jpeg_decoder.hpp"
#include "plain.hpp"
#include "png_decoder.hpp"
#include "race.hpp"
#include "samples.hpp"

#include <cstdlib>
#include <memory>

namespace codecs::bench {
namespace {

constexpr std::size_t inflated_bytes = 4 << 20;
constexpr const char *without_simd = "JSIMD_FORCENONE=1";

struct gzip_decoder {
    const moat::any_sandbox<zlib_library> &box;

    // As in plain::gunzip, the output grows only if it is too small.
    void decode(std::string_view file, std::string &output) const {
        gzip_reader reader(box, [&] { return std::exchange(file, {}); });
        for (std::size_t size = 0;;) {
            char spare = 0;
            const bool is_full = size == output.size();
            const std::size_t count =
                is_full ? reader.read(&spare, 1) : reader.read(&output[size], output.size() - size);
            if (count == 0) {
                return output.resize(size);
            }
            if (is_full) {
                output.resize(2 * size + 1, spare);
            }
            size += count;
        }
    }
};

void blank(std::string &output) {
    std::fill(output.begin(), output.end(), 0);
}

void blank(image &output) {
    std::fill(output.pixels.begin(), output.pixels.end(), 0);
}

// All sides of a case write to one buffer, so that none is favoured by where its own lies.
template <class Output> struct job {
    std::string file;
    Output expected;
    Output output;

    template <class Decode> double time(Decode decode) {
        blank(output);
        const double seconds = seconds_for_each([&] { decode(file, output); });
        if (!(output == expected)) {
            throw std::runtime_error("the output is not the plain library's");
        }
        return seconds;
    }
};

template <class Library, class Decoder, class Output>
reading in_kept_sandbox(const std::shared_ptr<job<Output>> &work, const std::string &back_end,
                        const moat::sandbox_options &options) {
    using sandbox = moat::any_sandbox<Library>;
    const auto box = std::make_shared<sandbox>(open_sandbox<Library>(back_end, options));
    const std::shared_ptr<Decoder> decoder(new Decoder{*box});
    return [work, box, decoder, spins = options.waiting == moat::waiting::spin] {
        const double seconds = work->time(
            [&](std::string_view file, Output &output) { decoder->decode(file, output); });
        if (spins) {
            outlast_spinning();
        }
        return seconds;
    };
}

template <class Library, class Decoder, class Output>
reading in_fresh_sandbox(const std::shared_ptr<job<Output>> &work, const std::string &back_end,
                         const moat::sandbox_options &options) {
    return [=] {
        return work->time([&](std::string_view file, Output &output) {
            const auto box = open_sandbox<Library>(back_end, options);
            Decoder{box}.decode(file, output);
        });
    };
}

template <class Library, class Decoder, class Output, class Plain>
std::vector<side> sides_for(std::string file, Plain plain,
                            const moat::sandbox_options &options = {}) {
    const auto work = std::make_shared<job<Output>>();
    work->file = std::move(file);
    plain(work->file, work->expected);
    const auto kept = in_kept_sandbox<Library, Decoder, Output>;
    const auto fresh = in_fresh_sandbox<Library, Decoder, Output>;
    moat::sandbox_options spinning = options;
    spinning.waiting = moat::waiting::spin;
    return {
        {"plain", [=] { return [=] { return work->time(plain); }; }},
        {"none", [=] { return kept(work, "none", options); }},
        {"wasm", [=] { return kept(work, "wasm", options); }},
        {"process", [=] { return kept(work, "process", options); }},
        {"process-spin", [=] { return kept(work, "process", spinning); }},
        {"wasm-fresh", [=] { return fresh(work, "wasm", options); }},
        {"process-fresh", [=] { return fresh(work, "process", options); }},
    };
}

std::vector<side> inflate_sides(std::string_view data) {
    return sides_for<zlib_library, gzip_decoder, std::string>(samples::gzip(data), plain::gunzip);
}

std::vector<side> png_sides(std::size_t height, int level) {
    samples::png_format format;
    format.level = level;
    return sides_for<png_library, png_decoder, image>(
        samples::png(height * 4 / 3, height, format),
        [](std::string_view file, image &output) { plain::decode_png(file, output); });
}

// libjpeg-turbo reads its setting once, when it is first used.
std::vector<side> jpeg_sides(std::size_t height, int quality, bool has_simd) {
    moat::sandbox_options options;
    clearenv();
    if (!has_simd) {
        putenv(const_cast<char *>(without_simd));
        options.environment = {without_simd};
    }
    samples::jpeg_format format;
    format.quality = quality;
    return sides_for<jpeg_library, jpeg_decoder, image>(
        samples::jpeg(height * 4 / 3, height, format),
        [](std::string_view file, image &output) { plain::decode_jpeg(file, output); }, options);
}

std::string raw_pixels() {
    const image content = samples::photograph(1024, inflated_bytes / 1024 / 3);
    return {content.pixels.begin(), content.pixels.end()};
}

} // namespace

std::vector<race> decoding_races() {
    std::vector<race> races = {
        {"inflate/prose", [] { return inflate_sides(samples::prose(inflated_bytes)); }},
        {"inflate/log", [] { return inflate_sides(samples::access_log(inflated_bytes)); }},
        {"inflate/pixels", [] { return inflate_sides(raw_pixels()); }},
    };
    for (const std::size_t height : {135, 320, 1280}) {
        const std::string size = "/" + std::to_string(height);
        for (const int quality : {30, 75, 95}) {
            const std::string name = size + "/quality" + std::to_string(quality);
            races.push_back({"jpeg" + name, [=] { return jpeg_sides(height, quality, true); }});
            races.push_back(
                {"jpeg-scalar" + name, [=] { return jpeg_sides(height, quality, false); }});
        }
        for (const int level : {1, 6, 9}) {
            const std::string name = size + "/level" + std::to_string(level);
            races.push_back({"png" + name, [=] { return png_sides(height, level); }});
        }
    }
    return races;
}

} // namespace codecs::bench
