// glibc's calls for looking at the heap and tuning it.
#include "heap/heap.h"
#include "heap/misuse.h"
#include "inspect/sweep.h"
#include "shim/opt_out.h"
#include "shim/own.h"
#include "shim/process.h"
#include "shim/thread.h"

#include <errno.h>
#include <stdio.h>

int own_malloc_trim(size_t pad) {
    (void)pad; // it is about the top of glibc's heap
    process_ensure_started();
    sweep_now();
    bool purged = heap_trim(own_cache);
    report_any_damage(CALL("malloc_trim"));
    return purged;
}

// The parameters describe glibc's own heap. Like glibc, accept what means nothing here.
int own_mallopt(int parameter, int value) {
    (void)parameter;
    (void)value;
    return 1;
}

struct mallinfo2 own_mallinfo2(void) {
    struct heap_usage usage = heap_measure(own_cache);
    return (struct mallinfo2){
        .arena = usage.used + usage.free,
        .hblks = usage.alone_count,
        .hblkhd = usage.alone,
        .uordblks = usage.used,
        .fordblks = usage.free,
        .keepcost = usage.dirty,
    };
}

// The fields wrap past 2 GiB, as glibc's do.
struct mallinfo own_mallinfo(void) {
    struct mallinfo2 wide = own_mallinfo2();
    return (struct mallinfo){
        .arena = (int)wide.arena,
        .hblks = (int)wide.hblks,
        .hblkhd = (int)wide.hblkhd,
        .uordblks = (int)wide.uordblks,
        .fordblks = (int)wide.fordblks,
        .keepcost = (int)wide.keepcost,
    };
}

void own_malloc_stats(void) {
    struct heap_usage usage = heap_measure(own_cache);
    (void)fprintf(stderr,
                  "Total (incl. mmap):\n"
                  "system bytes     = %10zu\n"
                  "in use bytes     = %10zu\n"
                  "mmap regions     = %10zu\n"
                  "mmap bytes       = %10zu\n"
                  "metadata bytes   = %10zu\n",
                  usage.used + usage.free + usage.alone, usage.used + usage.alone,
                  usage.alone_count, usage.alone, usage.metadata);
}

int own_malloc_info(int options, FILE *stream) {
    if (options != 0) {
        return EINVAL;
    }
    struct heap_usage usage = heap_measure(own_cache);
    (void)fprintf(stream,
                  "<malloc version=\"1\">\n"
                  "<total type=\"rest\" size=\"%zu\"/>\n"
                  "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n"
                  "<system type=\"current\" size=\"%zu\"/>\n"
                  "<aspace type=\"total\" size=\"%zu\"/>\n"
                  "</malloc>\n",
                  usage.free, usage.alone_count, usage.alone, usage.used + usage.free,
                  usage.used + usage.free + usage.metadata);
    return 0;
}

EXPORT_UNLESS_OPTED_OUT(own_malloc_trim, malloc_trim, int, (size_t pad), (pad));
EXPORT_UNLESS_OPTED_OUT(own_mallopt, mallopt, int, (int parameter, int value), (parameter, value));
EXPORT_UNLESS_OPTED_OUT(own_mallinfo, mallinfo, struct mallinfo, (void), ());
EXPORT_UNLESS_OPTED_OUT(own_mallinfo2, mallinfo2, struct mallinfo2, (void), ());
EXPORT_UNLESS_OPTED_OUT(own_malloc_stats, malloc_stats, void, (void), ());
EXPORT_UNLESS_OPTED_OUT(own_malloc_info, malloc_info, int, (int options, FILE *stream),
                        (options, stream));

EXPORT_AS(either_mallopt, __libc_mallopt);
EXPORT_AS(either_mallinfo, __libc_mallinfo);
