// Runs the chosen cases, each in a process of its own, with its sides in a shuffled order.
#include "race.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fnmatch.h>
#include <getopt.h>
#include <random>
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>

namespace codecs::bench {
namespace {

constexpr const char *usage = R"(usage: sandbox-codecs [OPTION]... [CASE]...
Times zlib, libpng and libjpeg-turbo in sandboxes, against the plain libraries.
A CASE or a SIDE may be a pattern such as 'png/*'. The default is all of them.

  --list        print the names of the cases
  --side SIDE   run only this side; repeat it for more
  --rounds N    turns for each side (11)
  --readings    print every reading as CASE SIDE ROUND VALUE, in seconds or bytes

example: sandbox-codecs --side plain --side wasm jpeg-scalar/320/quality75
)";

struct choices {
    std::vector<std::string> cases;
    std::vector<std::string> sides;
    long rounds = 11;
    bool lists = false;
    bool prints_readings = false;
};

struct runner {
    std::string name;
    reading take;
    std::vector<double> values;
};

[[noreturn]] void refuse(const std::string &why) {
    std::fprintf(stderr, "sandbox-codecs: %s; see --help\n", why.c_str());
    std::exit(2);
}

bool matches(const std::vector<std::string> &patterns, const std::string &name) {
    return patterns.empty() || std::any_of(patterns.begin(), patterns.end(), [&](const auto &each) {
               return fnmatch(each.c_str(), name.c_str(), 0) == 0;
           });
}

long positive(const char *text) {
    char *end = nullptr;
    const long number = std::strtol(text, &end, 10);
    if (number < 1 || *end != '\0') {
        refuse("--rounds needs a positive number");
    }
    return number;
}

choices parse(int count, char **words) {
    const option options[] = {
        {"list", no_argument, nullptr, 'l'},         {"side", required_argument, nullptr, 's'},
        {"rounds", required_argument, nullptr, 'n'}, {"readings", no_argument, nullptr, 'r'},
        {"help", no_argument, nullptr, 'h'},         {}};
    choices chosen;
    for (int letter = 0; (letter = getopt_long(count, words, "h", options, nullptr)) != -1;) {
        switch (letter) {
        case 'l':
            chosen.lists = true;
            break;
        case 's':
            chosen.sides.emplace_back(optarg);
            break;
        case 'n':
            chosen.rounds = positive(optarg);
            break;
        case 'r':
            chosen.prints_readings = true;
            break;
        case 'h':
            std::fputs(usage, stdout);
            std::exit(0);
        default:
            refuse("bad usage");
        }
    }
    chosen.cases.assign(words + optind, words + count);
    return chosen;
}

void take_turns(std::vector<runner> &runners, long rounds) {
    std::vector<runner *> order;
    order.reserve(runners.size());
    for (runner &each : runners) {
        order.push_back(&each);
    }
    std::mt19937 random(1);
    for (long round = 0; round < rounds; round++) {
        std::shuffle(order.begin(), order.end(), random);
        for (runner *each : order) {
            each->values.push_back(each->take());
        }
    }
}

double lower_quartile(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[(values.size() - 1) / 4];
}

void print_summary(const race &ran, const runner &own, const runner &first) {
    const double value = lower_quartile(own.values);
    std::printf("%-28s %-21s %12.4f %s", ran.name.c_str(), own.name.c_str(),
                ran.is_timed ? value * 1e6 : value / 1e6, ran.is_timed ? "us" : "MB");
    if (first.name == "plain") {
        std::printf(" %8.3f", value / lower_quartile(first.values));
    }
    std::printf("\n");
}

void print_readings(const race &ran, const runner &own) {
    for (std::size_t round = 0; round < own.values.size(); round++) {
        std::printf("%s %s %zu %.6g\n", ran.name.c_str(), own.name.c_str(), round,
                    own.values[round]);
    }
}

void run(const race &chosen, const choices &how) {
    std::vector<runner> runners;
    for (const side &each : chosen.sides()) {
        if (matches(how.sides, each.name)) {
            runners.push_back({each.name, each.prepare(), {}});
        }
    }
    if (runners.empty()) {
        std::fprintf(stderr, "sandbox-codecs: %s has none of those sides\n", chosen.name.c_str());
    }
    if (chosen.is_timed) {
        for (const runner &each : runners) {
            each.take(); // a warm-up
        }
    }
    take_turns(runners, chosen.is_timed ? how.rounds : 1);
    for (const runner &each : runners) {
        if (how.prints_readings) {
            print_readings(chosen, each);
        } else {
            print_summary(chosen, each, runners.front());
        }
    }
}

int run_and_report(const race &chosen, const choices &how) {
    try {
        run(chosen, how);
        return std::fflush(stdout) == 0 ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "sandbox-codecs: %s\n", error.what());
        return 1;
    }
}

// No case then inherits another's heap, or libjpeg-turbo's choice of SIMD.
bool run_apart(const race &chosen, const choices &how) {
    const pid_t child = fork();
    if (child == 0) {
        std::exit(run_and_report(chosen, how));
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::vector<race> all_races() {
    std::vector<race> races = decoding_races();
    const std::vector<race> more = overhead_races();
    races.insert(races.end(), more.begin(), more.end());
    return races;
}

int run_all(const choices &how) {
    const std::vector<race> races = all_races();
    for (const std::string &pattern : how.cases) {
        if (std::none_of(races.begin(), races.end(),
                         [&](const race &each) { return matches({pattern}, each.name); })) {
            refuse("no case is called " + pattern);
        }
    }
    for (const race &each : races) {
        if (!matches(how.cases, each.name)) {
            continue;
        }
        if (how.lists) {
            std::puts(each.name.c_str());
        } else if (!run_apart(each, how)) {
            std::fprintf(stderr, "sandbox-codecs: %s failed\n", each.name.c_str());
            return 1;
        }
    }
    return 0;
}

} // namespace
} // namespace codecs::bench

int main(int count, char **words) {
    return codecs::bench::run_all(codecs::bench::parse(count, words));
}
