#include "../read_file.hpp"
#include "media.hpp"

namespace {

constexpr char usage[] = "usage: sandbox-decode theora|vp9|vorbis FILE\n"
                         "Writes raw I420 pictures, or 16-bit samples, to standard output.\n";

template <class T> void write_out(const std::vector<T> &values) {
    if (std::fwrite(values.data(), sizeof(T), values.size(), stdout) != values.size() ||
        std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
}

void write_picture(const media::picture &shown) {
    write_out(shown.planes);
}

void write_sound(const media::sound &piece) {
    write_out(piece.samples);
}

} // namespace

int main(int count, char **arguments) try {
    const std::string_view codec = count == 3 ? arguments[1] : "";
    if (codec == "theora") {
        media::decode_theora(read_file(arguments[2]), write_picture);
    } else if (codec == "vp9") {
        media::decode_vp9(read_file(arguments[2]), write_picture);
    } else if (codec == "vorbis") {
        media::decode_vorbis(read_file(arguments[2]), write_sound);
    } else {
        std::fputs(usage, stderr);
        return 2;
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "sandbox-decode: %s\n", error.what());
    return 1;
}
