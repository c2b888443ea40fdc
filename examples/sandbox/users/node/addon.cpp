// A Node addon:
//
//   const bcrypt = require('./build/examples/bcrypt.node');
//   const hash = await bcrypt.hash('password', 12);   // or hashSync
//   await bcrypt.compare('password', hash);           // or compareSync
//
// A password is a string of at most 72 bytes without a NUL, and the cost is from 4 to 18. The
// promises are kept on Node's thread pool. No exception may reach Node's C interface.
#include "bcrypt.hpp"

#include <node_api.h>

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <unistd.h>
#include <variant>

namespace {

constexpr std::size_t longest_password = 72; // bcrypt would ignore the rest
constexpr int least_cost = 4;
constexpr int most_cost = 18; // a quarter of a minute; each step doubles it

using answer = std::variant<std::string, bool>;
using task = std::function<answer()>; // touches nothing of JavaScript, so any thread may run it
using task_maker = task (*)(napi_env, napi_callback_info);

void require(bool is_met, const char *complaint) {
    if (!is_met) {
        throw std::runtime_error(complaint);
    }
}

void check(napi_status status) {
    require(status == napi_ok, "a call of Node's interface failed");
}

std::array<napi_value, 2> two_arguments(napi_env node, napi_callback_info call) {
    std::array<napi_value, 2> values{};
    std::size_t count = values.size();
    check(napi_get_cb_info(node, call, &count, values.data(), nullptr, nullptr));
    return values;
}

std::string read_string(napi_env node, napi_value value, std::size_t most, const char *complaint) {
    std::size_t length = 0;
    require(napi_get_value_string_utf8(node, value, nullptr, 0, &length) == napi_ok, complaint);
    require(length <= most, complaint);
    std::string text(length, '\0');
    check(napi_get_value_string_utf8(node, value, text.data(), length + 1, nullptr));
    require(text.find('\0') == std::string::npos, complaint);
    return text;
}

std::string read_password(napi_env node, napi_value value) {
    return read_string(node, value, longest_password,
                       "the password must be a string of at most 72 bytes, without a NUL");
}

int checked_cost(double cost) {
    require(cost >= least_cost && cost <= most_cost && cost == static_cast<int>(cost),
            "the cost must be a whole number from 4 to 18");
    return static_cast<int>(cost);
}

std::string read_hash(napi_env node, napi_value value) {
    constexpr char complaint[] = "the hash is not one of bcrypt";
    std::string hash = read_string(node, value, bcrypt::hash_length, complaint);
    const std::string method = hash.substr(0, 4);
    require(method == "$2a$" || method == "$2b$" || method == "$2y$", complaint);
    require(hash.size() == bcrypt::hash_length && hash.find_first_not_of("0123456789", 4) == 6 &&
                hash[6] == '$' && bcrypt::is_base64(hash.substr(bcrypt::salt_start)),
            complaint);
    checked_cost(std::stoi(hash.substr(4, 2)));
    return hash;
}

bcrypt::salt random_salt() {
    bcrypt::salt salt{};
    if (getentropy(salt.data(), salt.size()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot get a random salt");
    }
    return salt;
}

// Its time does not tell where they differ.
bool have_one_digest(const std::string &first, const std::string &second) {
    volatile int difference = 0;
    for (std::size_t index = bcrypt::setting_length; index < bcrypt::hash_length; index++) {
        difference = difference | (first[index] ^ second[index]);
    }
    return difference == 0;
}

task hashing(napi_env node, napi_callback_info call) {
    const auto arguments = two_arguments(node, call);
    double cost = 0;
    require(napi_get_value_double(node, arguments[1], &cost) == napi_ok,
            "the cost must be a number");
    return [password = read_password(node, arguments[0]), cost = checked_cost(cost)] {
        return bcrypt::hash_with_salt(password, cost, random_salt());
    };
}

// The library never sees the stored digest. If it did, a password that took it over could hand
// that digest back, and so log in.
task comparing(napi_env node, napi_callback_info call) {
    const auto arguments = two_arguments(node, call);
    return [password = read_password(node, arguments[0]), stored = read_hash(node, arguments[1])] {
        const std::string setting = stored.substr(0, bcrypt::setting_length);
        return have_one_digest(bcrypt::hash_with_setting(password, setting), stored);
    };
}

// These two give null only when Node is shutting down.
napi_value to_value(napi_env node, const answer &result) {
    napi_value value = nullptr;
    if (const auto *text = std::get_if<std::string>(&result)) {
        napi_create_string_utf8(node, text->data(), text->size(), &value);
    } else {
        napi_get_boolean(node, *std::get_if<bool>(&result), &value);
    }
    return value;
}

napi_value to_error(napi_env node, const std::string &message) {
    napi_value error = nullptr;
    napi_create_error(node, nullptr, to_value(node, message), &error);
    return error;
}

struct job {
    task work;
    std::optional<answer> result;
    std::string failure = "the work was cancelled";
    napi_deferred promise = nullptr;
    napi_async_work handle = nullptr;
};

void run_job(napi_env /*node*/, void *data) {
    job &running = *static_cast<job *>(data);
    try {
        running.result = running.work();
    } catch (const std::exception &error) {
        running.failure = error.what();
    }
}

void finish_job(napi_env node, napi_status /*status*/, void *data) {
    const std::unique_ptr<job> done(static_cast<job *>(data));
    if (const auto &result = done->result) {
        napi_resolve_deferred(node, done->promise, to_value(node, *result));
    } else {
        napi_reject_deferred(node, done->promise, to_error(node, done->failure));
    }
    napi_delete_async_work(node, done->handle);
}

template <task_maker Make> napi_value run_now(napi_env node, napi_callback_info call) try {
    return to_value(node, Make(node, call)());
} catch (const std::exception &error) {
    napi_throw_error(node, nullptr, error.what());
    return nullptr;
}

template <task_maker Make> napi_value run_later(napi_env node, napi_callback_info call) {
    napi_deferred deferred = nullptr;
    napi_value promise = nullptr;
    if (napi_create_promise(node, &deferred, &promise) != napi_ok) {
        return nullptr;
    }
    try {
        auto queued = std::make_unique<job>();
        queued->work = Make(node, call);
        queued->promise = deferred;
        check(napi_create_async_work(node, nullptr, to_value(node, std::string("bcrypt")), run_job,
                                     finish_job, queued.get(), &queued->handle));
        check(napi_queue_async_work(node, queued->handle));
        std::ignore = queued.release(); // to finish_job
    } catch (const std::exception &error) {
        napi_reject_deferred(node, deferred, to_error(node, error.what()));
    }
    return promise;
}

constexpr napi_property_descriptor method(const char *name, napi_callback function) {
    return {name, nullptr, function, nullptr, nullptr, nullptr, napi_enumerable, nullptr};
}

} // namespace

NAPI_MODULE_INIT() {
    constexpr std::array methods = {
        method("hash", run_later<hashing>),
        method("hashSync", run_now<hashing>),
        method("compare", run_later<comparing>),
        method("compareSync", run_now<comparing>),
    };
    const napi_status status = napi_define_properties(env, exports, methods.size(), methods.data());
    return status == napi_ok ? exports : nullptr;
}
