// A case is some sides that take turns in one process.
#ifndef CODECS_RACE_HPP
#define CODECS_RACE_HPP

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace codecs::bench {

using steady = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Gives seconds, or bytes.
using reading = std::function<double()>;

struct side {
    std::string name;
    std::function<reading()> prepare; // only if the side is chosen
};

struct race {
    std::string name;
    std::function<std::vector<side>()> sides;
    bool is_timed = true; // otherwise it counts bytes, in one round
};

std::vector<race> decoding_races();
std::vector<race> overhead_races();

template <class Work> double seconds_for(Work work) {
    const steady::time_point start = steady::now();
    work();
    return std::chrono::duration<double>(steady::now() - start).count();
}

// Repeats short work, `batch` times between looks at the clock, and gives the seconds for once.
template <class Work> double seconds_for_each(Work work, int batch = 1) {
    constexpr double least_seconds = 0.005;
    double seconds = 0;
    double count = 0;
    for (; seconds < least_seconds; count += batch) {
        seconds += seconds_for([&] {
            for (int index = 0; index < batch; index++) {
                work();
            }
        });
    }
    return seconds / count;
}

// A child under waiting::spin spins for 10 ms after its last call, and would slow the next side.
// This does not sleep, which would slow it too.
inline void outlast_spinning() {
    const steady::time_point end = steady::now() + 11ms;
    while (steady::now() < end) {
    }
}

} // namespace codecs::bench

#endif
