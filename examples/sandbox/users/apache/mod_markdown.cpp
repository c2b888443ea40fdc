// An Apache module that serves Markdown files as HTML. httpd.conf, beside this file, shows its use.
// No exception may reach Apache, which is C.
#include "renderer.hpp"

#include <httpd.h>

#include <apr_strings.h>
#include <http_config.h>
#include <http_log.h>
#include <http_protocol.h>
#include <http_request.h>

#include <charconv>
#include <memory>
#include <stdexcept>

extern "C" {
#pragma GCC visibility push(default)
APLOG_USE_MODULE(markdown);
#pragma GCC visibility pop
}

namespace {

constexpr unsigned most_milliseconds = 3'600'000;
constexpr unsigned most_mebibytes = 1024;

// Each MarkdownSandbox directive has its own renderer, and so its own pool of sandboxes.
struct service {
    markdown::limits allowed;
    markdown::renderer render;
};

struct folder_settings {
    const service *chosen;
};

void *make_settings(apr_pool_t *pool, char * /*folder*/) {
    return apr_pcalloc(pool, sizeof(folder_settings));
}

unsigned parse_limit(std::string_view text, const std::string &unit, unsigned most) {
    unsigned number = 0;
    if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number < 1 ||
        number > most) {
        throw std::invalid_argument("the " + unit + " must be from 1 to " + std::to_string(most));
    }
    return number;
}

apr_status_t end_service(void *ended) {
    delete static_cast<service *>(ended);
    return APR_SUCCESS;
}

const char *choose_sandbox(cmd_parms *directive, void *settings, const char *back_end,
                           const char *time, const char *memory) try {
    auto made = std::make_unique<service>();
    markdown::limits &allowed = made->allowed;
    if (time != nullptr) {
        allowed.time =
            std::chrono::milliseconds(parse_limit(time, "milliseconds", most_milliseconds));
    }
    if (memory != nullptr) {
        allowed.memory = std::size_t{parse_limit(memory, "MiB", most_mebibytes)} << 20;
    }
    made->render = markdown::make_renderer(back_end, allowed);
    static_cast<folder_settings *>(settings)->chosen = made.get();
    apr_pool_cleanup_register(directive->pool, made.release(), end_service, apr_pool_cleanup_null);
    return nullptr;
} catch (const std::exception &error) {
    return apr_pstrcat(directive->pool, "MarkdownSandbox: ", error.what(), nullptr);
}

std::string_view read_page(request_rec *request, std::size_t most_bytes) {
    const auto size = static_cast<std::size_t>(request->finfo.size);
    if (size > most_bytes) {
        throw std::runtime_error("the file is larger than the memory limit");
    }
    auto *bytes = static_cast<char *>(apr_palloc(request->pool, size));
    apr_file_t *file = nullptr; // closed with the request
    apr_status_t status =
        apr_file_open(&file, request->filename, APR_FOPEN_READ, APR_OS_DEFAULT, request->pool);
    if (status == APR_SUCCESS) {
        status = apr_file_read_full(file, bytes, size, nullptr);
    }
    if (status != APR_SUCCESS) {
        throw std::runtime_error(apr_psprintf(request->pool, "%pm", &status));
    }
    return {bytes, size};
}

void send_page(request_rec *request) {
    const auto *settings = static_cast<const folder_settings *>(
        ap_get_module_config(request->per_dir_config, &markdown_module));
    const service *chosen = settings->chosen;
    if (chosen == nullptr) {
        throw std::runtime_error("no MarkdownSandbox directive applies to it");
    }
    const std::string html = chosen->render(read_page(request, chosen->allowed.memory));
    ap_set_content_type(request, "text/html; charset=utf-8");
    ap_set_content_length(request, static_cast<apr_off_t>(html.size()));
    // A parser that was taken over can write any HTML, so the browser must not trust it either.
    apr_table_setn(request->headers_out, "Content-Security-Policy", "sandbox");
    ap_rwrite(html.data(), static_cast<int>(html.size()), request);
}

int handle(request_rec *request) try {
    if (request->handler == nullptr || std::string_view(request->handler) != "markdown") {
        return DECLINED;
    }
    ap_allow_standard_methods(request, MERGE_ALLOW, M_GET, -1);
    if (request->method_number != M_GET) {
        return HTTP_METHOD_NOT_ALLOWED;
    }
    if (request->finfo.filetype != APR_REG) {
        return HTTP_NOT_FOUND;
    }
    send_page(request);
    return OK;
} catch (const std::exception &error) {
    ap_log_rerror(APLOG_MARK, APLOG_ERR, 0, request, "cannot render %s: %s", request->uri,
                  error.what());
    return HTTP_INTERNAL_SERVER_ERROR;
}

void add_hooks(apr_pool_t * /*pool*/) {
    ap_hook_handler(handle, nullptr, nullptr, APR_HOOK_MIDDLE);
}

// In C++, Apache's headers give every directive's function one type.
const command_rec directives[] = {
    AP_INIT_TAKE123("MarkdownSandbox",
                    reinterpret_cast<cmd_func>(reinterpret_cast<void (*)()>(choose_sandbox)),
                    nullptr, RSRC_CONF | ACCESS_CONF,
                    "none, wasm or process; then the milliseconds and the MiB for one page"),
    {},
};

} // namespace

module markdown_module = {
    STANDARD20_MODULE_STUFF, make_settings, nullptr, nullptr, nullptr, directives, add_hooks,
    AP_MODULE_FLAG_NONE};
