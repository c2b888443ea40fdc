// gzip -d as a filter, with zlib in a sandbox.
#include "back_ends.hpp"
#include "gzip_reader.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <unistd.h>
#include <vector>

namespace {

constexpr const char *usage =
    "usage: sandbox-gunzip --backend none|wasm|process <FILE.gz >FILE\n"
    "Decompresses standard input to standard output, with zlib in a sandbox.\n";

// No call handles more than one buffer, so only a library that has gone astray takes this long.
constexpr std::chrono::seconds time_for_a_call{60};

std::string_view read_piece(std::vector<char> &buffer) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer.data(), buffer.size()));
    if (count < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot read the input");
    }
    return {buffer.data(), static_cast<std::size_t>(count)};
}

void write_piece(const char *data, std::size_t size) {
    if (std::fwrite(data, 1, size, stdout) != size || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
}

void filter(const std::string &back_end) {
    moat::sandbox_options options;
    options.memory_limit = 8 << 20;
    options.time_limit = time_for_a_call;
    const auto box = codecs::open_sandbox<zlib_library>(back_end, options);

    std::vector<char> input(codecs::gzip_reader::buffer_bytes);
    std::vector<char> output(codecs::gzip_reader::buffer_bytes);
    codecs::gzip_reader reader(box, [&] { return read_piece(input); });
    while (const std::size_t count = reader.read(output.data(), output.size())) {
        write_piece(output.data(), count);
    }
}

std::string chosen_back_end(const std::vector<std::string> &arguments) {
    const std::string joined = "--backend=";
    if (arguments.size() == 2 && arguments[0] == "--backend") {
        return arguments[1];
    }
    if (arguments.size() == 1 && arguments[0].rfind(joined, 0) == 0) {
        return arguments[0].substr(joined.size());
    }
    throw std::invalid_argument("it takes --backend and a name, and nothing else");
}

} // namespace

int main(int count, char **words) {
    try {
        const std::vector<std::string> arguments(words + 1, words + count);
        if (arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h")) {
            write_piece(usage, std::strlen(usage));
        } else {
            filter(chosen_back_end(arguments));
        }
        return 0;
    } catch (const std::invalid_argument &error) {
        std::fprintf(stderr, "sandbox-gunzip: %s\n%s", error.what(), usage);
        return 2;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "sandbox-gunzip: %s\n", error.what());
        return 1;
    }
}
