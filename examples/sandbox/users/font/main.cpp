#include "../read_file.hpp"
#include "shaper.hpp"

int main(int count, char **arguments) try {
    constexpr float pixels_in_an_em = 16;
    if (count != 3) {
        std::fputs(
            "usage: sandbox-shape FONT.ttf TEXT\n"
            "Prints each glyph's id, its offset in the text, and its x and y at 16 pixels.\n",
            stderr);
        return 2;
    }
    font::shaper shaper(read_file(arguments[1]), pixels_in_an_em);
    for (const font::glyph &each : shaper.shape(arguments[2])) {
        std::printf("%d %zu %.2f %.2f\n", each.id, each.cluster, each.x, each.y);
    }
    if (std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "sandbox-shape: %s\n", error.what());
    return 1;
}
