// The examples' decoders and shaper with no sandbox, as a program would call these libraries.
#ifndef MOAT_BENCH_USERS_PLAIN_HPP
#define MOAT_BENCH_USERS_PLAIN_HPP

#include "media.hpp"
#include "shaper.hpp"

#include <stdexcept>
#include <string>

struct gr_face;
struct gr_font;

namespace plain {

void decode_theora(std::string_view file, const media::receiver<media::picture> &receive);
void decode_vp9(std::string_view file, const media::receiver<media::picture> &receive);
void decode_vorbis(std::string_view file, const media::receiver<media::sound> &receive);

class shaper {
  public:
    shaper(const std::string &font_path, float pixels_in_an_em);
    std::vector<font::glyph> shape(std::string_view line);

  private:
    std::unique_ptr<gr_face, void (*)(gr_face *)> face_;
    std::unique_ptr<gr_font, void (*)(gr_font *)> sized_;
};

inline void require(bool has_worked, const char *step) {
    if (!has_worked) {
        throw std::runtime_error(std::string(step) + " failed");
    }
}

template <class Action> class at_exit {
  public:
    explicit at_exit(Action action) : action_(action) {}
    at_exit(const at_exit &) = delete;
    at_exit &operator=(const at_exit &) = delete;
    ~at_exit() {
        action_();
    }

  private:
    Action action_;
};

} // namespace plain

#endif
