// The system that WASI's libc finds: no files, sockets, clock, entropy or environment. All of it is
// answered inside the module, which so imports nothing of WASI.
#include <stddef.h>
#include <stdint.h>
#include <wasi/api.h>

#define SYSTEM(name) __imported_wasi_snapshot_preview1_##name

// Only the types of the parameters matter.
#pragma clang diagnostic ignored "-Wc23-extensions"
typedef int64_t wide;
#define REFUSE(name, ...)               \
    int SYSTEM(name)(__VA_ARGS__) {     \
        return __WASI_ERRNO_NOTCAPABLE; \
    }

REFUSE(clock_res_get, int, int)
REFUSE(clock_time_get, int, wide, int)
REFUSE(fd_advise, int, wide, wide, int)
REFUSE(fd_allocate, int, wide, wide)
REFUSE(fd_close, int)
REFUSE(fd_datasync, int)
REFUSE(fd_fdstat_get, int, int)
REFUSE(fd_fdstat_set_flags, int, int)
REFUSE(fd_fdstat_set_rights, int, wide, wide)
REFUSE(fd_filestat_get, int, int)
REFUSE(fd_filestat_set_size, int, wide)
REFUSE(fd_filestat_set_times, int, wide, wide, int)
REFUSE(fd_pread, int, int, int, wide, int)
REFUSE(fd_prestat_dir_name, int, int, int)
REFUSE(fd_pwrite, int, int, int, wide, int)
REFUSE(fd_read, int, int, int, int)
REFUSE(fd_readdir, int, int, int, wide, int)
REFUSE(fd_renumber, int, int)
REFUSE(fd_seek, int, wide, int, int)
REFUSE(fd_sync, int)
REFUSE(fd_tell, int, int)
REFUSE(path_create_directory, int, int, int)
REFUSE(path_filestat_get, int, int, int, int, int)
REFUSE(path_filestat_set_times, int, int, int, int, wide, wide, int)
REFUSE(path_link, int, int, int, int, int, int, int)
REFUSE(path_open, int, int, int, int, int, wide, wide, int, int)
REFUSE(path_readlink, int, int, int, int, int, int)
REFUSE(path_remove_directory, int, int, int)
REFUSE(path_rename, int, int, int, int, int, int)
REFUSE(path_symlink, int, int, int, int, int)
REFUSE(path_unlink_file, int, int, int)
REFUSE(poll_oneoff, int, int, int, int)
REFUSE(random_get, int, int)
REFUSE(sched_yield, void)
REFUSE(sock_accept, int, int, int)
REFUSE(sock_recv, int, int, int, int, int, int)
REFUSE(sock_send, int, int, int, int, int)
REFUSE(sock_shutdown, int, int)

// This answer ends libc's search for folders that were opened for it.
int SYSTEM(fd_prestat_get)(int, int) {
    return __WASI_ERRNO_BADF;
}

// Messages are dropped.
int SYSTEM(fd_write)(int descriptor, const __wasi_ciovec_t *parts, size_t count, size_t *written) {
    if (descriptor != 1 && descriptor != 2) {
        return __WASI_ERRNO_BADF;
    }
    *written = 0;
    for (size_t index = 0; index < count; index++) {
        *written += parts[index].buf_len;
    }
    return __WASI_ERRNO_SUCCESS;
}

#define EMPTY_LIST(name)                                         \
    int SYSTEM(name##_sizes_get)(size_t *count, size_t *bytes) { \
        *count = 0;                                              \
        *bytes = 0;                                              \
        return __WASI_ERRNO_SUCCESS;                             \
    }                                                            \
    int SYSTEM(name##_get)(int, int) {                           \
        return __WASI_ERRNO_SUCCESS;                             \
    }

EMPTY_LIST(args)
EMPTY_LIST(environ)

void SYSTEM(proc_exit)(int) {
    __builtin_trap();
}
