#ifndef MOAT_EXAMPLES_READ_FILE_HPP
#define MOAT_EXAMPLES_READ_FILE_HPP

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

inline std::string read_file(const std::string &path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path.c_str(), "rb"),
                                                                std::fclose);
    std::string bytes;
    while (file != nullptr && std::ferror(file.get()) == 0) {
        if (std::feof(file.get()) != 0) {
            return bytes;
        }
        char part[1 << 16];
        bytes.append(part, std::fread(part, 1, sizeof part, file.get()));
    }
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
}

#endif
