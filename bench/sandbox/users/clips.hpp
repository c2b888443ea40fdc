// Generated inputs. The plain libraries encode the clips, and the same arguments give the same
// file.
#ifndef MOAT_BENCH_CLIPS_HPP
#define MOAT_BENCH_CLIPS_HPP

#include "media.hpp"

#include <string>

namespace clips {

struct video {
    std::size_t width;
    std::size_t height;
    std::size_t frames; // 30 a second
};

inline constexpr std::size_t channels = 2;
inline constexpr long rate = 96'000;

// Waves and textured tiles that move apart, so that there is motion and detail to code.
media::picture scene(const video &size, std::size_t frame);
// A chord with some noise, from -1 to 1.
float tune(std::size_t channel, std::size_t sample);

std::string theora(const video &size);
std::string vp9(const video &size);
std::string vorbis(std::size_t samples_in_a_channel);

inline constexpr char font_path[] = "/usr/share/fonts/truetype/padauk/Padauk-Regular.ttf";
// Myanmar stacks consonants, and writes some vowels and medials before the letter that they follow.
inline constexpr std::string_view myanmar_line =
    "မင်္ဂလာပါ။ ကျွန်တော်တို့ ဒီနေ့ မြို့ထဲက စာကြည့်တိုက်ကို သွားပြီး ကမ္ဘာ့မြေပုံ ကြည့်ကြမယ်။";
inline constexpr std::string_view latin_line =
    "A wary official filed five naïve waffle recipes at the café, 3 of them twice.";

} // namespace clips

#endif
