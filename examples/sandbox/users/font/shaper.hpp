// Text is shaped by the system's Graphite, which runs the font's own programs, in a process
// sandbox.
#ifndef MOAT_EXAMPLES_SHAPER_HPP
#define MOAT_EXAMPLES_SHAPER_HPP

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace font {

inline constexpr std::size_t longest_line = 16384; // in bytes, and also in glyphs

struct glyph {
    std::uint16_t id;
    std::size_t cluster; // where its character starts in the line
    float x;
    float y;
};

// A bad font or line throws std::runtime_error. If the library crashed, passed a limit or lied,
// that is a moat::sandbox_error, and the shaper should be dropped. One thread may use it at a time.
class shaper {
  public:
    shaper(std::string_view font_file, float pixels_in_an_em);
    ~shaper();

    // The line is UTF-8, and runs from left to right.
    std::vector<glyph> shape(std::string_view line);

  private:
    struct state;
    std::unique_ptr<state> state_;
};

} // namespace font

#endif
