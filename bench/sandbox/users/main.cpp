// Times one decoder, or the shaper, from its start to its end. A sandbox's start counts too.
#include "clips.hpp"
#include "plain.hpp"
#include "read_file.hpp"

#include <chrono>

namespace {

constexpr char usage[] =
    "usage: sandbox-users-bench make theora|vp9|vorbis >FILE\n"
    "       sandbox-users-bench time|digest theora|vp9|vorbis|graphite plain|process FILE\n"
    "`time` prints the bytes of output and the seconds. `digest` prints a hash of the output.\n"
    "The file of graphite is a font.\n";

constexpr clips::video four_k = {3840, 2160, 60};
constexpr std::size_t seconds_of_sound = 60;
constexpr int pairs_of_lines = 1000;
constexpr float pixels_in_an_em = 16;

// Hashing would take as long as decoding, and hide a difference, so a timed run only counts.
struct output {
    bool is_hashed;
    std::size_t bytes = 0;
    std::size_t digest = 0;

    template <class T> void add(const T *values, std::size_t count) {
        const std::string_view added(reinterpret_cast<const char *>(values), count * sizeof(T));
        bytes += added.size();
        if (is_hashed) {
            digest = digest * 31 + std::hash<std::string_view>()(added);
        }
    }
};

template <class Shaper> void shape_lines(Shaper &&shaper, output &result) {
    for (int count = 0; count < pairs_of_lines; count++) {
        for (const std::string_view line : {clips::myanmar_line, clips::latin_line}) {
            for (const font::glyph &each : shaper.shape(line)) {
                const float fields[] = {static_cast<float>(each.id),
                                        static_cast<float>(each.cluster), each.x, each.y};
                result.add(fields, std::size(fields));
            }
        }
    }
}

void run(std::string_view work, bool is_plain, const std::string &path, const std::string &file,
         output &result) {
    const auto take_picture = [&](const media::picture &shown) {
        result.add(shown.planes.data(), shown.planes.size());
    };
    const auto take_sound = [&](const media::sound &piece) {
        result.add(piece.samples.data(), piece.samples.size());
    };
    if (work == "theora") {
        (is_plain ? plain::decode_theora : media::decode_theora)(file, take_picture);
    } else if (work == "vp9") {
        (is_plain ? plain::decode_vp9 : media::decode_vp9)(file, take_picture);
    } else if (work == "vorbis") {
        (is_plain ? plain::decode_vorbis : media::decode_vorbis)(file, take_sound);
    } else if (work != "graphite") {
        throw std::invalid_argument(usage);
    } else if (is_plain) {
        shape_lines(plain::shaper(path, pixels_in_an_em), result);
    } else {
        shape_lines(font::shaper(file, pixels_in_an_em), result);
    }
}

std::string measure(const std::vector<std::string> &words) {
    if (words.size() != 4 || (words[0] != "time" && words[0] != "digest") ||
        (words[2] != "plain" && words[2] != "process")) {
        throw std::invalid_argument(usage);
    }
    const std::string file = read_file(words[3]);
    output result = {words[0] == "digest"};
    const auto start = std::chrono::steady_clock::now();
    run(words[1], words[2] == "plain", words[3], file, result);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (result.is_hashed) {
        return std::to_string(result.digest) + "\n";
    }
    return std::to_string(result.bytes) + " " + std::to_string(taken.count()) + "\n";
}

std::string make(std::string_view codec) {
    if (codec == "theora") {
        return clips::theora(four_k);
    }
    if (codec == "vp9") {
        return clips::vp9(four_k);
    }
    if (codec == "vorbis") {
        return clips::vorbis(seconds_of_sound * clips::rate);
    }
    throw std::invalid_argument(usage);
}

} // namespace

int main(int count, char **arguments) try {
    const std::vector<std::string> words(arguments + 1, arguments + count);
    const bool is_making = words.size() == 2 && words[0] == "make";
    const std::string text = is_making ? make(words[1]) : measure(words);
    std::fwrite(text.data(), 1, text.size(), stdout);
    plain::require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "writing the output");
    return 0;
} catch (const std::invalid_argument &misuse) {
    std::fputs(misuse.what(), stderr);
    return 2;
} catch (const std::exception &error) {
    std::fprintf(stderr, "sandbox-users-bench: %s\n", error.what());
    return 1;
}
