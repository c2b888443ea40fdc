// The memory of this process and its children: their shares of resident pages, and page tables.
#ifndef CODECS_MEMORY_HPP
#define CODECS_MEMORY_HPP

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <unistd.h>

namespace codecs::bench {

inline std::optional<long> field_of(const std::filesystem::path &file, const std::string &name) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        if (line.rfind(name + ":", 0) == 0) {
            return std::stol(line.substr(name.size() + 1));
        }
    }
    return std::nullopt;
}

// A sandbox's child is not dumpable, so only a user who may trace anything can read its share.
// For others, the pages that it shares with the host and with other children are counted whole.
inline long kib_of(const std::filesystem::path &process) {
    const auto status = [&](const char *name) {
        return field_of(process / "status", name).value();
    };
    const std::optional<long> share = field_of(process / "smaps_rollup", "Pss");
    return status("VmPTE") + (share ? *share : status("RssAnon") + status("RssShmem"));
}

inline double bytes_with_children() {
    long kib = kib_of("/proc/self");
    for (const auto &entry : std::filesystem::directory_iterator("/proc")) {
        if (field_of(entry.path() / "status", "PPid") == getpid()) {
            kib += kib_of(entry.path());
        }
    }
    return 1024 * static_cast<double>(kib);
}

} // namespace codecs::bench

#endif
