#include "shaper.hpp"

#include "graphite_sandbox.hpp"

namespace font {
namespace {

moat::sandbox_options limits() {
    moat::sandbox_options options;
    options.memory_limit = std::size_t{128} << 20;
    options.time_limit = std::chrono::seconds(10);
    return options;
}

// A renderer will index the font by the id and the line by the cluster, and round the position.
glyph verify_glyph(moat::tainted<placed_glyph *> placed, int glyphs_in_font, std::size_t bytes) {
    constexpr auto is_on_a_page = moat::in_range(-1e9, 1e9); // which no NaN is
    return {placed->id.verify(moat::in_range(0, glyphs_in_font - 1)),
            placed->cluster.verify(moat::in_range(0, bytes - 1)), placed->x.verify(is_on_a_page),
            placed->y.verify(is_on_a_page)};
}

} // namespace

// The face and the font are never destroyed, because their memory ends with the sandbox.
struct shaper::state {
    moat::sandbox<graphite_library, moat::process> box{limits()};
    moat::owned<std::uint8_t> file;
    moat::owned<font_bytes> source = box.make<font_bytes>();
    moat::owned<char> line = box.make<char>(longest_line);
    moat::owned<placed_glyph> placed = box.make<placed_glyph>(longest_line);
    moat::tainted<gr_face *> face;
    moat::tainted<gr_font *> sized;
    int glyphs_in_font = 0;
};

shaper::shaper(std::string_view font_file, float pixels_in_an_em)
    : state_(std::make_unique<state>()) {
    state &my = *state_;
    my.file = my.box.make<std::uint8_t>(font_file.size());
    my.file.copy_from(font_file.data(), font_file.size());
    my.source->start = my.file;
    my.source->size = my.file.size();
    my.face = my.box->open_face(my.source);
    if ((my.face == nullptr).verify(moat::any_value)) {
        throw std::runtime_error("the font is damaged, or has no Graphite tables");
    }
    my.sized = my.box->gr_make_font(pixels_in_an_em, my.face).non_null();
    my.glyphs_in_font = my.box->gr_face_n_glyphs(my.face).verify(moat::in_range(1, UINT16_MAX));
}

shaper::~shaper() = default;

std::vector<glyph> shaper::shape(std::string_view line) {
    if (line.size() > longest_line || line.find('\0') != std::string_view::npos) {
        throw std::runtime_error("the line has a NUL, or more than " +
                                 std::to_string(longest_line) + " bytes");
    }
    if (line.empty()) {
        return {};
    }
    state &my = *state_;
    my.line.copy_from(line.data(), line.size());
    const int count =
        my.box->shape_line(my.face, my.sized, my.line, line.size(), my.placed, my.placed.size())
            .verify(moat::in_range(LINE_NOT_SHAPED, my.placed.size()));
    if (count < 0) {
        throw std::runtime_error(count == LINE_NOT_UTF8 ? "the line is not UTF-8"
                                                        : "the font cannot shape the line");
    }
    std::vector<glyph> glyphs;
    glyphs.reserve(count);
    for (int index = 0; index < count; index++) {
        glyphs.push_back(verify_glyph(&my.placed[index], my.glyphs_in_font, line.size()));
    }
    return glyphs;
}

} // namespace font
