// libogg and libtheora share one sandbox, so a packet never leaves it.
#include "decoding.hpp"
#include "theora_sandbox.hpp"

namespace media {
namespace {

using theora_sandbox = moat::sandbox<theora_library, moat::process>;

// What libogg answers when it is asked for a page or a packet.
enum { DAMAGED = -1, NEEDS_MORE = 0, FOUND = 1 };

// The packets of a file's first stream.
class ogg_reader {
  public:
    ogg_reader(theora_sandbox &box, std::string_view file)
        : box_(box), unread_(file), most_finds_(file.size()), sync_(box.make<ogg_sync_state>()),
          stream_(box.make<ogg_stream_state>()), page_(box.make<ogg_page>()) {
        box_->ogg_sync_init(sync_).verify(moat::one_of(0));
        read_page();
        box_->ogg_stream_init(stream_, box_->ogg_page_serialno(page_)).verify(moat::one_of(0));
        add_page();
    }

    // False at the end of the stream.
    bool read(moat::tainted<ogg_packet *> packet) {
        while (!has_found(box_->ogg_stream_packetout(stream_, packet))) {
            if (has_last_page_) {
                return false;
            }
            read_page();
            add_page();
        }
        return true;
    }

  private:
    // Pages and packets take a byte each at least. Without that bound, a library that always finds
    // another would keep the host in a loop, though each call met its time limit.
    bool has_found(moat::tainted<int> answer) {
        const int most = finds_ < most_finds_ ? FOUND : NEEDS_MORE;
        const int status = answer.verify(moat::in_range(DAMAGED, most));
        if (status == DAMAGED) {
            throw std::runtime_error("a page of the Ogg file is damaged or missing");
        }
        finds_ += status;
        return status == FOUND;
    }

    void read_page() {
        while (!has_found(box_->ogg_sync_pageout(sync_, page_))) {
            feed();
        }
    }

    void feed() {
        constexpr std::size_t most_bytes = 256 << 10;
        const std::string_view part = unread_.substr(0, most_bytes);
        if (part.empty()) {
            throw std::runtime_error("the file is not Ogg, or it ends too soon");
        }
        const moat::tainted<char *> room = box_->ogg_sync_buffer(sync_, part.size());
        room.span(part.size()).copy_from(part.data(), part.size());
        box_->ogg_sync_wrote(sync_, part.size()).verify(moat::one_of(0));
        unread_.remove_prefix(part.size());
    }

    // libogg refuses the pages of other streams.
    void add_page() {
        if (box_->ogg_stream_pagein(stream_, page_).verify(moat::one_of(0, -1)) == 0) {
            has_last_page_ = box_->ogg_page_eos(page_).verify(moat::any_value) != 0;
        }
    }

    theora_sandbox &box_;
    std::string_view unread_;
    std::size_t finds_ = 0;
    const std::size_t most_finds_;
    bool has_last_page_ = false;
    const moat::owned<ogg_sync_state> sync_;
    const moat::owned<ogg_stream_state> stream_;
    const moat::owned<ogg_page> page_;
};

// Fills `info` from the three headers, and gives a decoder.
moat::tainted<th_dec_ctx *> start(theora_sandbox &box, ogg_reader &reader,
                                  moat::tainted<th_info *> info) {
    const auto packet = box.make<ogg_packet>();
    const auto comment = box.make<th_comment>();
    const auto setup = box.make<th_setup_info *>();
    box->th_info_init(info);
    box->th_comment_init(comment);
    for (int header = 0; header < 3; header++) {
        if (!reader.read(packet) ||
            box->th_decode_headerin(info, comment, setup, packet).verify(moat::any_value) <= 0) {
            throw std::runtime_error("the first stream is not Theora, or its headers are damaged");
        }
    }
    if (info->pixel_fmt.verify(moat::any_value) != TH_PF_420) {
        throw std::runtime_error("the video is not in 4:2:0");
    }
    return box->th_decode_alloc(info, *setup).non_null();
}

// A frame is padded to whole blocks, and the picture lies somewhere in it.
plane visible_part(moat::tainted<th_img_plane *> padded, moat::tainted<th_info *> info, int scale) {
    const moat::tainted<std::ptrdiff_t> stride = padded->stride;
    return {padded->data + info->pic_y / scale * stride + info->pic_x / scale, stride};
}

} // namespace

// Nothing is given back to the libraries, because their memory ends with the sandbox.
void decode_theora(std::string_view file, const receiver<picture> &receive) {
    theora_sandbox box(decoder_limits());
    ogg_reader reader(box, file);
    const auto info = box.make<th_info>();
    const moat::tainted<th_dec_ctx *> decoder = start(box, reader, info);

    picture shown;
    shown.width = info->pic_width.verify(moat::in_range(1, longest_side));
    shown.height = info->pic_height.verify(moat::in_range(1, longest_side));
    const auto packet = box.make<ogg_packet>();
    const auto planes = box.make<th_img_plane>(3);
    while (reader.read(packet)) {
        if (box->th_decode_packetin(decoder, packet, nullptr).verify(moat::any_value) < 0) {
            throw std::runtime_error("a frame of the Theora stream is damaged");
        }
        box->th_decode_ycbcr_out(decoder, planes).verify(moat::one_of(0));
        copy_planes({visible_part(&planes[0], info, 1), visible_part(&planes[1], info, 2),
                     visible_part(&planes[2], info, 2)},
                    shown);
        receive(shown);
    }
}

} // namespace media
