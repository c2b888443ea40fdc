// bcrypt from the system's libcrypt. Any thread may call these. They throw if the library fails.
#ifndef MOAT_EXAMPLES_BCRYPT_HPP
#define MOAT_EXAMPLES_BCRYPT_HPP

#include <array>
#include <string>
#include <string_view>

namespace bcrypt {

// A hash is "$2b$", two digits of cost, "$", 22 letters of salt and 31 of digest. Its setting is
// all but the digest.
inline constexpr std::size_t salt_start = 7;
inline constexpr std::size_t setting_length = 29;
inline constexpr std::size_t hash_length = 60;

using salt = std::array<char, 16>;

inline bool is_base64(std::string_view text) {
    constexpr char letters[] = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    return text.find_first_not_of(letters) == std::string_view::npos;
}

std::string hash_with_salt(const std::string &password, int cost, const salt &random);
std::string hash_with_setting(const std::string &password, const std::string &setting);

} // namespace bcrypt

#endif
