// Video and sound, decoded by the system's libraries in a process sandbox for each file.
//
// A damaged file throws std::runtime_error, after all that came before the damage was delivered.
// If the library crashed, passed a limit or lied, that error is a moat::sandbox_error.
#ifndef MOAT_EXAMPLES_MEDIA_HPP
#define MOAT_EXAMPLES_MEDIA_HPP

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace media {

inline constexpr std::size_t longest_side = 8192;
// Each piece of sound costs a round trip to the sandbox, so it is long.
inline constexpr std::size_t samples_in_a_piece = 1 << 17; // for each channel

struct picture {
    std::size_t width = 0;
    std::size_t height = 0;
    std::vector<std::uint8_t> planes; // I420: luma, then two planes of half the width and height
};

struct sound {
    std::size_t channels = 0;
    long rate = 0;
    std::vector<std::int16_t> samples; // the channels take turns
};

// What it is given lasts until it returns. It may throw, to stop the decoder.
template <class Piece> using receiver = std::function<void(const Piece &)>;

// An Ogg file whose first stream is Theora in 4:2:0.
void decode_theora(std::string_view file, const receiver<picture> &receive);
// An IVF file of VP9 in 8-bit 4:2:0.
void decode_vp9(std::string_view file, const receiver<picture> &receive);
// An Ogg Vorbis file that is not a chain of several. All of it must fit in the sandbox.
void decode_vorbis(std::string_view file, const receiver<sound> &receive);

} // namespace media

#endif
