#include "plain.hpp"

#include "ivf.hpp"

#define OV_EXCLUDE_STATIC_CALLBACKS
#include <graphite2/Segment.h>
#include <theora/theoradec.h>
#include <vorbis/vorbisfile.h>
#include <vpx/vp8dx.h>
#include <vpx/vpx_decoder.h>

#include <cstring>

namespace plain {
namespace {

// `find_row(plane, row)` says where the library has it.
template <class Finder> void copy_planes(media::picture &to, Finder find_row) {
    to.planes.resize(to.width * to.height + 2 * ((to.width + 1) / 2) * ((to.height + 1) / 2));
    std::uint8_t *next = to.planes.data();
    for (int plane = 0; plane < 3; plane++) {
        const std::size_t scale = plane == 0 ? 1 : 2;
        const std::size_t width = (to.width + scale - 1) / scale;
        for (std::ptrdiff_t row = 0; row * scale < to.height; row++, next += width) {
            std::memcpy(next, find_row(plane, row), width);
        }
    }
}

class ogg_reader {
  public:
    explicit ogg_reader(std::string_view file) : unread_(file) {}
    ogg_reader(const ogg_reader &) = delete;
    ogg_reader &operator=(const ogg_reader &) = delete;
    ~ogg_reader() {
        ogg_stream_clear(&stream_);
        ogg_sync_clear(&sync_);
    }

    bool read(ogg_packet &packet) {
        int status = 0;
        while ((status = ogg_stream_packetout(&stream_, &packet)) == 0 && stream_.e_o_s == 0) {
            ogg_page page = read_page();
            if (ogg_stream_check(&stream_) != 0) {
                ogg_stream_init(&stream_, ogg_page_serialno(&page));
            }
            ogg_stream_pagein(&stream_, &page);
        }
        require(status >= 0, "ogg_stream_packetout");
        return status == 1;
    }

  private:
    ogg_page read_page() {
        ogg_page page;
        int status = 0;
        while ((status = ogg_sync_pageout(&sync_, &page)) == 0 && !unread_.empty()) {
            constexpr long most = 256 << 10;
            const std::size_t bytes = unread_.copy(ogg_sync_buffer(&sync_, most), most);
            ogg_sync_wrote(&sync_, static_cast<long>(bytes));
            unread_.remove_prefix(bytes);
        }
        require(status == 1, "ogg_sync_pageout");
        return page;
    }

    std::string_view unread_;
    ogg_sync_state sync_{};
    ogg_stream_state stream_{};
};

th_dec_ctx *start_theora(ogg_reader &reader, th_info &info) {
    th_comment comment{};
    th_setup_info *setup = nullptr;
    const at_exit clear([&] {
        th_setup_free(setup);
        th_comment_clear(&comment);
    });
    th_info_init(&info);
    for (int header = 0; header < 3; header++) {
        ogg_packet packet;
        require(reader.read(packet) && th_decode_headerin(&info, &comment, &setup, &packet) > 0,
                "th_decode_headerin");
    }
    th_dec_ctx *decoder = info.pixel_fmt == TH_PF_420 ? th_decode_alloc(&info, setup) : nullptr;
    require(decoder != nullptr, "th_decode_alloc");
    return decoder;
}

std::size_t supply(void *to, std::size_t size, std::size_t count, void *source) {
    auto &unread = *static_cast<std::string_view *>(source);
    const std::size_t bytes = unread.copy(static_cast<char *>(to), size * count);
    unread.remove_prefix(bytes);
    return bytes / size;
}

// Gives the last result of ov_read.
long fill(OggVorbis_File &decoder, media::sound &piece) {
    piece.samples.resize(media::samples_in_a_piece * piece.channels);
    std::size_t count = 0;
    long bytes = 1;
    while (count < piece.samples.size() && bytes > 0) {
        const auto room = static_cast<int>(2 * (piece.samples.size() - count));
        bytes = ov_read(&decoder, reinterpret_cast<char *>(&piece.samples[count]), room, 0, 2, 1,
                        nullptr);
        count += std::max(bytes, 0L) / 2;
    }
    piece.samples.resize(count);
    return bytes;
}

} // namespace

void decode_theora(std::string_view file, const media::receiver<media::picture> &receive) {
    ogg_reader reader(file);
    th_info info;
    th_dec_ctx *decoder = start_theora(reader, info);
    const at_exit free_decoder([&] { th_decode_free(decoder); });
    media::picture shown = {info.pic_width, info.pic_height, {}};
    for (ogg_packet packet; reader.read(packet);) {
        require(th_decode_packetin(decoder, &packet, nullptr) >= 0, "th_decode_packetin");
        th_ycbcr_buffer planes;
        th_decode_ycbcr_out(decoder, planes);
        copy_planes(shown, [&](int index, std::ptrdiff_t row) {
            const int scale = index == 0 ? 1 : 2;
            const th_img_plane &plane = planes[index];
            return plane.data + (info.pic_y / scale + row) * plane.stride + info.pic_x / scale;
        });
        receive(shown);
    }
}

void decode_vp9(std::string_view file, const media::receiver<media::picture> &receive) {
    const vpx_codec_dec_cfg_t one_thread = {1, 0, 0};
    vpx_codec_ctx_t decoder;
    require(vpx_codec_dec_init(&decoder, vpx_codec_vp9_dx(), &one_thread, 0) == VPX_CODEC_OK,
            "vpx_codec_dec_init");
    const at_exit destroy_decoder([&] { vpx_codec_destroy(&decoder); });
    media::picture shown;
    for (media::ivf_reader reader(file); !reader.is_at_end();) {
        const std::string_view frame = reader.read_frame();
        const auto *bytes = reinterpret_cast<const std::uint8_t *>(frame.data());
        require(vpx_codec_decode(&decoder, bytes, frame.size(), nullptr, 0) == VPX_CODEC_OK,
                "vpx_codec_decode");
        vpx_codec_iter_t position = nullptr;
        while (const vpx_image_t *image = vpx_codec_get_frame(&decoder, &position)) {
            require(image->fmt == VPX_IMG_FMT_I420, "the check of the format");
            shown.width = image->d_w;
            shown.height = image->d_h;
            copy_planes(shown, [&](int plane, std::ptrdiff_t row) {
                return image->planes[plane] + row * image->stride[plane];
            });
            receive(shown);
        }
    }
}

void decode_vorbis(std::string_view file, const media::receiver<media::sound> &receive) {
    OggVorbis_File decoder;
    const ov_callbacks callbacks = {supply, nullptr, nullptr, nullptr};
    require(ov_open_callbacks(&file, &decoder, nullptr, 0, callbacks) == 0, "ov_open_callbacks");
    const at_exit clear([&] { ov_clear(&decoder); });
    const vorbis_info &info = *ov_info(&decoder, -1);
    media::sound piece = {static_cast<std::size_t>(info.channels), info.rate, {}};
    for (long status = 1; status != 0;) {
        status = fill(decoder, piece);
        if (!piece.samples.empty()) {
            receive(piece);
        }
        require(status >= 0, "ov_read");
    }
    require(ogg_stream_eos(&decoder.os) != 0, "the search for the last page");
}

shaper::shaper(const std::string &font_path, float pixels_in_an_em)
    : face_(gr_make_file_face(font_path.c_str(), gr_face_preloadAll), gr_face_destroy),
      sized_(nullptr, gr_font_destroy) {
    require(face_ != nullptr, "gr_make_file_face");
    sized_.reset(gr_make_font(pixels_in_an_em, face_.get()));
    require(sized_ != nullptr, "gr_make_font");
}

std::vector<font::glyph> shaper::shape(std::string_view line) {
    const std::size_t characters =
        gr_count_unicode_characters(gr_utf8, line.data(), line.data() + line.size(), nullptr);
    const std::unique_ptr<gr_segment, void (*)(gr_segment *)> segment(
        gr_make_seg(sized_.get(), face_.get(), 0, nullptr, gr_utf8, line.data(), characters, 0),
        gr_seg_destroy);
    require(segment != nullptr, "gr_make_seg");
    std::vector<font::glyph> glyphs;
    glyphs.reserve(gr_seg_n_slots(segment.get()));
    for (const gr_slot *slot = gr_seg_first_slot(segment.get()); slot != nullptr;
         slot = gr_slot_next_in_segment(slot)) {
        const gr_char_info *character = gr_seg_cinfo(segment.get(), gr_slot_original(slot));
        glyphs.push_back({gr_slot_gid(slot), gr_cinfo_base(character), gr_slot_origin_X(slot),
                          gr_slot_origin_Y(slot)});
    }
    return glyphs;
}

} // namespace plain
