// What a sandbox costs apart from its library's work: a call, a start, a reset, and its memory.
#include "back_ends.hpp"
#include "jpeg_decoder.hpp"
#include "memory.hpp"
#include "plain.hpp"
#include "race.hpp"
#include "samples.hpp"
#include "zlib_sandbox.hpp"

#include <memory>
#include <sys/resource.h>

namespace codecs::bench {
namespace {

using jpeg_sandbox = moat::any_sandbox<jpeg_library>;

// zlibCompileFlags only returns a constant.
reading empty_call(const std::string &back_end, const moat::sandbox_options &options) {
    using sandbox = moat::any_sandbox<zlib_library>;
    const auto box = std::make_shared<sandbox>(open_sandbox<zlib_library>(back_end, options));
    const auto call = [box] { return (*box)->zlibCompileFlags().verify(moat::any_value); };
    return [call, spins = options.waiting == moat::waiting::spin] {
        constexpr int batch = 1000; // so that reading the clock counts for nothing
        const double seconds = seconds_for_each(call, batch);
        if (spins) {
            outlast_spinning();
        }
        return seconds;
    };
}

side call_side(const std::string &name, moat::waiting waiting = moat::waiting::adaptive,
               std::chrono::nanoseconds time_limit = {}) {
    moat::sandbox_options options;
    options.waiting = waiting;
    options.time_limit = time_limit;
    return {name, [=] { return empty_call(name.substr(0, name.find('-')), options); }};
}

std::vector<side> call_sides() {
    return {
        call_side("none"),
        call_side("wasm"),
        call_side("wasm-limited", moat::waiting::adaptive, 60s),
        call_side("process-spin", moat::waiting::spin),
        call_side("process-spin-limited", moat::waiting::spin, 60s),
        call_side("process"),
        call_side("process-sleep", moat::waiting::sleep),
    };
}

// Real work, so that a sandbox has pages to count and to wipe.
class thumbnail {
  public:
    thumbnail() : file_(samples::jpeg(180, 135)) {
        plain::decode_jpeg(file_, expected_);
        output_ = expected_;
    }

    void decode_in(const jpeg_sandbox &box) {
        output_.pixels.clear();
        jpeg_decoder(box).decode(file_, output_);
        if (!(output_ == expected_)) {
            throw std::runtime_error("the output is not the plain library's");
        }
    }

  private:
    std::string file_;
    image expected_;
    image output_;
};

// `step` gives the seconds of the part of it that counts.
template <class Step> double mean_of(Step step) {
    constexpr int count = 20;
    double seconds = 0;
    for (int index = 0; index < count; index++) {
        seconds += step();
    }
    return seconds / count;
}

reading making(const std::string &back_end) {
    return [back_end] {
        return mean_of([&] {
            std::optional<jpeg_sandbox> box;
            return seconds_for([&] { box.emplace(open_sandbox<jpeg_library>(back_end)); });
        });
    };
}

reading resetting(const std::string &back_end) {
    const auto box = std::make_shared<jpeg_sandbox>(open_sandbox<jpeg_library>(back_end));
    return [box, work = thumbnail()]() mutable {
        return mean_of([&] {
            work.decode_in(*box);
            return seconds_for([&] { box->reset(); });
        });
    };
}

std::vector<side> both_sides(reading (*prepare)(const std::string &)) {
    return {{"wasm", [=] { return prepare("wasm"); }},
            {"process", [=] { return prepare("process"); }}};
}

// Each process sandbox holds two, and the usual soft limit is 1,024.
void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

double bytes_for_each(const std::string &back_end, int count) {
    allow_all_descriptors();
    thumbnail work;
    const double before = bytes_with_children();
    std::vector<jpeg_sandbox> crowd;
    for (int index = 0; index < count; index++) {
        work.decode_in(crowd.emplace_back(open_sandbox<jpeg_library>(back_end)));
    }
    const double after = bytes_with_children();
    if (!std::all_of(crowd.begin(), crowd.end(), std::mem_fn(&jpeg_sandbox::is_usable))) {
        throw std::runtime_error("a sandbox died before it was counted");
    }
    return (after - before) / count;
}

race crowd_of(int count, const std::string &back_end) {
    const reading measure = [=] { return bytes_for_each(back_end, count); };
    const side only = {back_end, [=] { return reading(measure); }};
    return {"crowd/" + std::to_string(count), [=] { return std::vector{only}; }, false};
}

} // namespace

std::vector<race> overhead_races() {
    return {
        {"call", call_sides},
        {"make", [] { return both_sides(making); }},
        {"reset", [] { return both_sides(resetting); }},
        crowd_of(2000, "wasm"),
        crowd_of(500, "process"),
    };
}

} // namespace codecs::bench
