#include "image.hpp"

#include "../fork_lock.hpp"

#include <cerrno>
#include <sys/mman.h>
#include <sys/stat.h>

namespace moat::detail {
namespace {

constexpr unsigned executable_memfd = 0x10; // MFD_EXEC, from Linux 6.3

// All children of one library run one file, and so share its pages.
struct kept_image {
    kept_image(const moat_process_module &kept, kept_image *before) : module(&kept), next(before) {}

    const moat_process_module *module;
    kept_image *next;
    int number = -1;
    struct stat identity{};
};

kept_image *kept_images;

descriptor write_image(const std::string &name, const moat_process_module &module) {
    constexpr unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    int number = memfd_create(name.c_str(), flags | executable_memfd);
    if (number < 0 && errno == EINVAL) {
        number = memfd_create(name.c_str(), flags);
    }
    descriptor file(number, "make its program in memory (sandbox_options::program needs none)");
    for (const unsigned char *next = module.start; next < module.end;) {
        const ssize_t written = write(file.number(), next, module.end - next);
        if (written <= 0) {
            fail_to_start("write its program");
        }
        next += written;
    }
    if (fcntl(file.number(), F_ADD_SEALS,
              F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        fail_to_start("seal its program");
    }
    return file;
}

// A daemon may have closed every descriptor, and the number may be another file's now.
bool is_still_open(const kept_image &image) {
    struct stat now{};
    return image.number >= 0 && fstat(image.number, &now) == 0 &&
           now.st_dev == image.identity.st_dev && now.st_ino == image.identity.st_ino;
}

} // namespace

descriptor open_program(const core &owner, const moat_process_module &module) {
    const std::string &path = owner.options.program;
    if (!path.empty()) {
        const std::string step = "open " + path;
        return {open(path.c_str(), O_PATH | O_CLOEXEC), step};
    }
    const auto lock = lock_shared_state();
    kept_image *image = kept_images;
    while (image != nullptr && image->module != &module) {
        image = image->next;
    }
    if (image == nullptr) {
        image = kept_images = new kept_image(module, kept_images);
    }
    if (!is_still_open(*image)) {
        image->number = write_image(owner.name.name + std::string("_guest"), module).release();
        fstat(image->number, &image->identity);
    }
    return {fcntl(image->number, F_DUPFD_CLOEXEC, 0), "open its program"};
}

} // namespace moat::detail
