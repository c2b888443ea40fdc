// Makes the Node addon call libcrypt directly.
#include "bcrypt.hpp"

#include <crypt.h>

#include <stdexcept>

namespace bcrypt {

std::string hash_with_setting(const std::string &password, const std::string &setting) {
    crypt_data scratch{};
    const char *hash = crypt_rn(password.c_str(), setting.c_str(), &scratch, sizeof scratch);
    if (hash == nullptr) {
        throw std::runtime_error("crypt_rn failed");
    }
    return hash;
}

std::string hash_with_salt(const std::string &password, int cost, const salt &random) {
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    if (crypt_gensalt_rn("$2b$", cost, random.data(), sizeof random, setting, sizeof setting) ==
        nullptr) {
        throw std::runtime_error("crypt_gensalt_rn failed");
    }
    return hash_with_setting(password, setting);
}

} // namespace bcrypt
