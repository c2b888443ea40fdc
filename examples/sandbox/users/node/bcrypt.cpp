#include "bcrypt.hpp"

#include "crypt_sandbox.hpp"

namespace bcrypt {
namespace {

using crypt_lease = moat::lease<crypt_library>;
using crypt_pool = moat::sandbox_pool<crypt_library, moat::process>;

moat::sandbox_options limits() {
    moat::sandbox_options options;
    options.memory_limit = std::size_t{4} << 20;
    options.time_limit = std::chrono::minutes(2);
    return options;
}

// A lease ends with a reset, so no password stays in a sandbox for the next one to find.
crypt_lease take_sandbox() {
    // Never destroyed, because Node's threads may still be hashing when it exits.
    static const auto *pool = new crypt_pool(limits());
    return pool->take();
}

// Accepts `length` characters: `start`, and then base 64.
std::string verify_text(moat::tainted<char *> text, std::string_view start, std::size_t length) {
    return text.non_null().verify_string(length, [&](std::string_view copy) {
        return copy.size() == length && copy.substr(0, start.size()) == start &&
               is_base64(copy.substr(start.size()));
    });
}

std::string hash_in(crypt_lease &box, const std::string &password, const std::string &setting) {
    const auto phrase = box.copy_string(password);
    const auto copied_setting = box.copy_string(setting);
    const auto scratch = box.make<crypt_data>();
    const moat::tainted<char *> hash =
        box->crypt_rn(phrase, copied_setting, scratch, box.size_of<crypt_data>());
    // The salt's last letter has spare bits, which libcrypt clears.
    return verify_text(hash, std::string_view(setting).substr(0, setting_length - 1), hash_length);
}

} // namespace

std::string hash_with_salt(const std::string &password, int cost, const salt &random) {
    crypt_lease box = take_sandbox();
    const auto method = box.copy_string("$2b$");
    const auto bytes = box.copy(random.data(), random.size());
    const auto output = box.make<char>(CRYPT_GENSALT_OUTPUT_SIZE);
    const moat::tainted<char *> setting =
        box->crypt_gensalt_rn(method, cost, bytes, bytes.size(), output, output.size());
    const std::string start = (cost < 10 ? "$2b$0" : "$2b$") + std::to_string(cost) + "$";
    return hash_in(box, password, verify_text(setting, start, setting_length));
}

std::string hash_with_setting(const std::string &password, const std::string &setting) {
    crypt_lease box = take_sandbox();
    return hash_in(box, password, setting);
}

} // namespace bcrypt
