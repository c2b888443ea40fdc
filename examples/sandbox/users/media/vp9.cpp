#include "decoding.hpp"
#include "ivf.hpp"
#include "vp9_sandbox.hpp"

#include <algorithm>

namespace media {
namespace {

using vp9_sandbox = moat::sandbox<vp9_library, moat::process>;

// A message may reach a terminal or a log.
bool is_printable(const std::string &text) {
    return std::all_of(text.begin(), text.end(),
                       [](char each) { return each >= ' ' && each <= '~'; });
}

void require_success(vp9_sandbox &box, moat::tainted<unsigned> status) {
    constexpr std::size_t longest_message = 200;
    if (status.verify(moat::any_value) != VPX_CODEC_OK) {
        const moat::tainted<const char *> message = box->vpx_codec_err_to_string(status);
        throw std::runtime_error("libvpx says: " +
                                 message.verify_string(longest_message, is_printable));
    }
}

// Any frame may change the size.
void copy_image(moat::tainted<vpx_image_t *> image, picture &shown) {
    if (image->fmt.verify(moat::any_value) != VPX_IMG_FMT_I420) {
        throw std::runtime_error("the video is not in 8-bit 4:2:0");
    }
    shown.width = image->d_w.verify(moat::in_range(1, longest_side));
    shown.height = image->d_h.verify(moat::in_range(1, longest_side));
    const auto at = [&](int index) { return plane{image->planes[index], image->stride[index]}; };
    copy_planes({at(VPX_PLANE_Y), at(VPX_PLANE_U), at(VPX_PLANE_V)}, shown);
}

} // namespace

// The decoder is never destroyed, because its memory ends with the sandbox.
void decode_vp9(std::string_view file, const receiver<picture> &receive) {
    ivf_reader reader(file);
    vp9_sandbox box(decoder_limits());
    const auto settings = box.make<vpx_codec_dec_cfg_t>();
    settings->threads = 1; // a sandbox has no more
    const auto decoder = box.make<vpx_codec_ctx_t>();
    require_success(box, box->vpx_codec_dec_init(decoder, box->vpx_codec_vp9_dx(), settings, 0));

    const auto position = box.make<vpx_codec_iter_t>();
    moat::owned<std::uint8_t> input;
    picture shown;
    while (!reader.is_at_end()) {
        const std::string_view frame = reader.read_frame();
        if (input.size() < frame.size()) {
            input = box.make<std::uint8_t>(frame.size());
        }
        input.copy_from(frame.data(), frame.size());
        require_success(box, box->vpx_codec_decode(decoder, input, frame.size(), nullptr, 0));
        // VP9 shows at most one picture for each frame.
        *position = nullptr;
        const moat::tainted<vpx_image_t *> image = box->vpx_codec_get_frame(decoder, position);
        if ((image != nullptr).verify(moat::any_value)) {
            copy_image(image, shown);
            receive(shown);
        }
    }
}

} // namespace media
