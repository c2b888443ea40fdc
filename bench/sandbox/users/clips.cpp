#include "clips.hpp"

#include "plain.hpp"

#include <theora/theoraenc.h>
#include <vorbis/vorbisenc.h>
#include <vpx/vp8cx.h>
#include <vpx/vpx_encoder.h>

#include <algorithm>
#include <cmath>

namespace clips {
namespace {

using plain::at_exit;
using plain::require;

constexpr int frames_in_a_second = 30;
// 20 Mbit/s at 4K, which is usual for streaming.
constexpr double bits_for_a_pixel = 0.08;

int bits_in_a_second(const video &size) {
    constexpr int least = 500'000;
    const auto pixels = static_cast<double>(size.width * size.height * frames_in_a_second);
    return std::max(least, static_cast<int>(pixels * bits_for_a_pixel));
}

std::uint8_t noise(std::size_t seed) {
    const std::uint64_t mixed = seed * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 56;
}

int wave(std::size_t position) {
    return std::abs(static_cast<int>(position % 256) - 128);
}

std::uint8_t shade(std::size_t x, std::size_t y, std::size_t frame, std::size_t plane) {
    const std::size_t across = x + 3 * frame;
    const bool is_on_a_tile = (across / 96 + y / 96) % 3 == 0;
    const int texture = is_on_a_tile ? noise(across / 4 * 8191 + y / 4) / 4 : 32;
    return 32 + wave(x / 2 + y + 5 * frame + 85 * plane) + texture;
}

class ogg_writer {
  public:
    ogg_writer() {
        ogg_stream_init(&stream_, 1);
    }
    ogg_writer(const ogg_writer &) = delete;
    ogg_writer &operator=(const ogg_writer &) = delete;
    ~ogg_writer() {
        ogg_stream_clear(&stream_);
    }

    void add(ogg_packet &packet) {
        require(ogg_stream_packetin(&stream_, &packet) == 0, "ogg_stream_packetin");
        // Both formats want their data to start on a page after the three headers.
        const auto next_page = ++packets_ <= 3 ? ogg_stream_flush : ogg_stream_pageout;
        for (ogg_page page; next_page(&stream_, &page) != 0;) {
            file.append(page.header, page.header + page.header_len);
            file.append(page.body, page.body + page.body_len);
        }
    }

    std::string file;

  private:
    ogg_stream_state stream_{};
    std::size_t packets_ = 0;
};

th_info theora_settings(const video &size) {
    th_info info;
    th_info_init(&info);
    info.pic_width = size.width;
    info.pic_height = size.height;
    info.frame_width = (size.width + 15) / 16 * 16;
    info.frame_height = (size.height + 15) / 16 * 16;
    info.pic_x = (info.frame_width - size.width) / 4 * 2;
    info.pic_y = (info.frame_height - size.height) / 4 * 2;
    info.fps_numerator = frames_in_a_second;
    info.fps_denominator = 1;
    info.pixel_fmt = TH_PF_420;
    info.quality = 32;
    return info;
}

// The encoder takes whole frames, and the picture lies somewhere in each.
void add_theora_frame(th_enc_ctx *encoder, const th_info &info, const media::picture &shown) {
    std::vector<std::uint8_t> padded[3];
    th_ycbcr_buffer planes;
    const std::uint8_t *from = shown.planes.data();
    for (int index = 0; index < 3; index++) {
        const std::size_t scale = index == 0 ? 1 : 2;
        const auto stride = static_cast<int>(info.frame_width / scale);
        const auto rows = static_cast<int>(info.frame_height / scale);
        const std::size_t width = (shown.width + scale - 1) / scale;
        padded[index].resize(stride * rows);
        planes[index] = {stride, rows, stride, padded[index].data()};
        for (std::size_t row = 0; row * scale < shown.height; row++, from += width) {
            const std::size_t start = (info.pic_y / scale + row) * stride + info.pic_x / scale;
            std::copy_n(from, width, &padded[index][start]);
        }
    }
    require(th_encode_ycbcr_in(encoder, planes) == 0, "th_encode_ycbcr_in");
}

void append_number(std::string &file, std::uint64_t number, int bytes) {
    for (int index = 0; index < bytes; index++) {
        file += static_cast<char>(number >> 8 * index);
    }
}

std::string ivf_header(const video &size) {
    std::string header("DKIF\0\0\x20\0VP90", 12);
    append_number(header, size.width, 2);
    append_number(header, size.height, 2);
    append_number(header, frames_in_a_second, 4);
    append_number(header, 1, 4);
    append_number(header, size.frames, 8);
    return header;
}

vpx_codec_enc_cfg_t vp9_settings(const video &size) {
    vpx_codec_enc_cfg_t settings;
    require(vpx_codec_enc_config_default(vpx_codec_vp9_cx(), &settings, 0) == VPX_CODEC_OK,
            "vpx_codec_enc_config_default");
    settings.g_w = size.width;
    settings.g_h = size.height;
    settings.g_timebase = {1, frames_in_a_second};
    settings.g_threads = 1;
    settings.g_lag_in_frames = 0;
    settings.rc_end_usage = VPX_CBR;
    settings.rc_target_bitrate = bits_in_a_second(size) / 1000;
    return settings;
}

vpx_image_t vp9_image(media::picture &shown) {
    const std::size_t chroma_width = (shown.width + 1) / 2;
    vpx_image_t image;
    vpx_img_wrap(&image, VPX_IMG_FMT_I420, shown.width, shown.height, 1, shown.planes.data());
    // vpx_img_wrap would round an odd size up.
    image.stride[0] = static_cast<int>(shown.width);
    image.stride[1] = image.stride[2] = static_cast<int>(chroma_width);
    image.planes[1] = image.planes[0] + shown.width * shown.height;
    image.planes[2] = image.planes[1] + chroma_width * ((shown.height + 1) / 2);
    return image;
}

void write_vorbis_blocks(vorbis_dsp_state &encoder, vorbis_block &block, ogg_writer &writer) {
    while (vorbis_analysis_blockout(&encoder, &block) == 1) {
        ogg_packet packet;
        require(vorbis_analysis(&block, &packet) == 0, "vorbis_analysis");
        writer.add(packet);
    }
}

void write_vorbis_headers(vorbis_dsp_state &encoder, ogg_writer &writer) {
    vorbis_comment comment{};
    ogg_packet headers[3];
    vorbis_analysis_headerout(&encoder, &comment, &headers[0], &headers[1], &headers[2]);
    for (ogg_packet &header : headers) {
        writer.add(header);
    }
}

} // namespace

media::picture scene(const video &size, std::size_t frame) {
    media::picture shown = {size.width, size.height, {}};
    shown.planes.reserve(2 * size.width * size.height);
    for (std::size_t plane = 0; plane < 3; plane++) {
        const std::size_t step = plane == 0 ? 1 : 2;
        for (std::size_t y = 0; y < size.height; y += step) {
            for (std::size_t x = 0; x < size.width; x += step) {
                shown.planes.push_back(shade(x, y, frame, plane));
            }
        }
    }
    return shown;
}

float tune(std::size_t channel, std::size_t sample) {
    const double turns = 2 * M_PI * static_cast<double>(sample * (channel + 2)) / rate;
    const double hiss = (noise(sample * channels + channel) - 128) / 128.0;
    return static_cast<float>(0.3 * std::sin(110 * turns) + 0.2 * std::sin(1375 * turns) +
                              0.02 * hiss);
}

std::string theora(const video &size) {
    const th_info info = theora_settings(size);
    th_enc_ctx *encoder = th_encode_alloc(&info);
    require(encoder != nullptr, "th_encode_alloc");
    const at_exit free_encoder([&] { th_encode_free(encoder); });
    int speed = 0;
    th_encode_ctl(encoder, TH_ENCCTL_GET_SPLEVEL_MAX, &speed, sizeof speed);
    speed--; // the fastest looks for no motion
    th_encode_ctl(encoder, TH_ENCCTL_SET_SPLEVEL, &speed, sizeof speed);

    ogg_writer writer;
    ogg_packet packet;
    for (th_comment comment{}; th_encode_flushheader(encoder, &comment, &packet) > 0;) {
        writer.add(packet);
    }
    for (std::size_t frame = 0; frame < size.frames; frame++) {
        add_theora_frame(encoder, info, scene(size, frame));
        while (th_encode_packetout(encoder, frame + 1 == size.frames, &packet) > 0) {
            writer.add(packet);
        }
    }
    return writer.file;
}

std::string vp9(const video &size) {
    constexpr int fastest = 8;
    const vpx_codec_enc_cfg_t settings = vp9_settings(size);
    vpx_codec_ctx_t encoder;
    require(vpx_codec_enc_init(&encoder, vpx_codec_vp9_cx(), &settings, 0) == VPX_CODEC_OK,
            "vpx_codec_enc_init");
    const at_exit destroy_encoder([&] { vpx_codec_destroy(&encoder); });
    vpx_codec_control(&encoder, VP8E_SET_CPUUSED, fastest);

    std::string file = ivf_header(size);
    for (std::size_t frame = 0; frame < size.frames; frame++) {
        media::picture shown = scene(size, frame);
        const vpx_image_t image = vp9_image(shown);
        const auto time = static_cast<vpx_codec_pts_t>(frame);
        require(vpx_codec_encode(&encoder, &image, time, 1, 0, VPX_DL_REALTIME) == VPX_CODEC_OK,
                "vpx_codec_encode");
        vpx_codec_iter_t position = nullptr;
        while (const vpx_codec_cx_pkt_t *packet = vpx_codec_get_cx_data(&encoder, &position)) {
            append_number(file, packet->data.frame.sz, 4);
            append_number(file, frame, 8);
            file.append(static_cast<const char *>(packet->data.frame.buf), packet->data.frame.sz);
        }
    }
    return file;
}

std::string vorbis(std::size_t samples_in_a_channel) {
    vorbis_info info;
    vorbis_dsp_state encoder{};
    vorbis_block block{};
    vorbis_info_init(&info);
    const at_exit clear([&] {
        vorbis_block_clear(&block);
        vorbis_dsp_clear(&encoder);
        vorbis_info_clear(&info);
    });
    require(vorbis_encode_init_vbr(&info, channels, rate, 0.5F) == 0, "vorbis_encode_init_vbr");
    vorbis_analysis_init(&encoder, &info);
    vorbis_block_init(&encoder, &block);

    ogg_writer writer;
    write_vorbis_headers(encoder, writer);
    // A last round with no samples ends the stream.
    for (std::size_t done = 0, count = 1; count != 0; done += count) {
        count = std::min<std::size_t>(4096, samples_in_a_channel - done);
        float **room = vorbis_analysis_buffer(&encoder, static_cast<int>(count));
        for (std::size_t index = 0; index < count * channels; index++) {
            room[index % channels][index / channels] =
                tune(index % channels, done + index / channels);
        }
        vorbis_analysis_wrote(&encoder, static_cast<int>(count));
        write_vorbis_blocks(encoder, block, writer);
    }
    return writer.file;
}

} // namespace clips
