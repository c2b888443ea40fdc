#include "decoding.hpp"
#include "vorbis_sandbox.hpp"

namespace media {
namespace {

constexpr int most_channels = 255; // as in the format
constexpr long highest_rate = 768'000;

bool goes_on(moat::tainted<unsigned> state) {
    switch (state.verify(moat::in_range(CLIP_GOES_ON, CLIP_CHAINED))) {
    case CLIP_GOES_ON:
        return true;
    case CLIP_ENDED:
        return false;
    case CLIP_CUT_SHORT:
        throw std::runtime_error("the Vorbis stream ends too soon");
    case CLIP_CHAINED:
        throw std::runtime_error("the file is a chain of Vorbis streams");
    default:
        throw std::runtime_error("the Vorbis stream is damaged");
    }
}

} // namespace

// There is no ov_clear, because the library's memory ends with the sandbox.
void decode_vorbis(std::string_view file, const receiver<sound> &receive) {
    moat::sandbox<vorbis_library, moat::process> box(decoder_limits());
    const auto input = box.copy(file.data(), file.size());
    const auto source = box.make<clip>();
    source->unread = input;
    source->unread_bytes = input.size();
    const moat::tainted<const vorbis_info *> info = box->clip_open(source);
    if ((info == nullptr).verify(moat::any_value)) {
        throw std::runtime_error("the file is not Ogg Vorbis, or its headers are damaged");
    }

    sound piece;
    piece.channels = info->channels.verify(moat::in_range(1, most_channels));
    piece.rate = info->rate.verify(moat::in_range(1, highest_rate));
    const auto output = box.make<std::int16_t>(samples_in_a_piece * piece.channels);
    for (bool has_more = true; has_more;) {
        const moat::tainted<int> decoded = box->clip_decode(source, output, output.size());
        const std::size_t count = decoded.verify([&](int samples) {
            return moat::in_range(0, output.size())(samples) && samples % piece.channels == 0;
        });
        piece.samples.resize(count);
        output.span(count).verify_into(piece.samples.data(), count, moat::any_value);
        if (count != 0) {
            receive(piece);
        }
        // Only a full piece has a successor, so this never loops without the receiver's say.
        has_more = goes_on(source->state) && count == output.size();
    }
}

} // namespace media
