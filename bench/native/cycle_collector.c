// Builds a graph of garbage, and times Moat's cycle collector on it. programs/cycles.py builds the
// same graphs for CPython.
//
// Prints the graph's checksum and the seconds that all the work took. With a slice, it then prints
// the longest slice by the clock, the longest in processor time, and the 99th percentile.
// With "trust", the collector has MOAT_TRUST_TOUCHES.
//
// usage: cycle_collector pairs|ring|random|aged OBJECTS [SLICE_MICROSECONDS [trust]]
#define _GNU_SOURCE
#include "../../include/moat/cycles.h"
#include "figures.h"
#include "stress.h"

#include <errno.h>
#include <malloc.h>

// The program is not linked to Moat, but runs with it preloaded.
#pragma weak moat_collector_collect
#pragma weak moat_collector_count
#pragma weak moat_collector_create
#pragma weak moat_collector_step
#pragma weak moat_object_init
#pragma weak moat_object_release
#pragma weak moat_object_retain

enum { MOST_SLICES = 1 << 20, NO_TARGET = -1 };

typedef struct Node {
    moat_object header;
    struct Node *first;
    struct Node *second;
} Node;

static void traverse_node(const void *object, moat_edge_visitor *visit, void *context) {
    const Node *node = object;
    visit(node->first, context);
    visit(node->second, context);
}

static void unlink_node(void *object) {
    Node *node = object;
    Node *first = node->first;
    Node *second = node->second;
    node->first = node->second = NULL;
    moat_object_release(first);
    moat_object_release(second);
}

static const moat_object_type node_type = {
    .size = sizeof node_type, .traverse = traverse_node, .unlink = unlink_node};

typedef struct {
    int64_t first;
    int64_t second;
} Targets;

// In each shape every object is in a cycle, so none is freed by its count alone.
static Targets targets_of(const char *shape, int64_t index, int64_t count, Random *random) {
    if (strcmp(shape, "pairs") == 0) {
        return (Targets){(index ^ 1) % count, NO_TARGET};
    }
    if (strcmp(shape, "ring") == 0) {
        return (Targets){(index + 1) % count, (index + count - 1) % count};
    }
    if (strcmp(shape, "random") != 0 && strcmp(shape, "aged") != 0) {
        errx(2, "the shape must be pairs, ring, random or aged, not '%s'", shape);
    }
    return (Targets){(index + 1) % count, random_below(random, (uint32_t)count)};
}

static uint64_t build_garbage(moat_collector *collector, const char *shape, int64_t count) {
    Node **nodes = require(calloc((size_t)count, sizeof(Node *)));
    for (int64_t index = 0; index < count; index++) {
        nodes[index] = require(calloc(1, sizeof(Node)));
        moat_object_init(nodes[index], &node_type, collector);
    }
    Random random = {1};
    uint64_t checksum = 0;
    for (int64_t index = 0; index < count; index++) {
        Targets targets = targets_of(shape, index, count, &random);
        nodes[index]->first = moat_object_retain(nodes[targets.first]);
        if (targets.second != NO_TARGET) {
            nodes[index]->second = moat_object_retain(nodes[targets.second]);
        }
        checksum += (uint64_t)(index * (targets.first + targets.second + 1));
    }
    for (int64_t index = 1; index < count; index++) {
        moat_object_release(nodes[index]);
    }
    // It survives a collection, and then has only one suspect.
    if (strcmp(shape, "aged") == 0) {
        moat_collector_collect(collector);
    }
    moat_object_release(nodes[0]);
    free(nodes);
    malloc_trim(0); // or some free in a slice would pay for giving that array back
    return checksum;
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_since(uint64_t start) {
    return (double)(now_nanoseconds() - start) / 1e9;
}

static int compare_seconds(const void *first, const void *second) {
    double difference = *(const double *)first - *(const double *)second;
    return (difference > 0) - (difference < 0);
}

static int time_slices(moat_collector *collector, uint64_t nanoseconds) {
    static double slices[MOST_SLICES];
    size_t count = 0;
    double total = 0;
    double longest_working = 0;
    int result = EAGAIN;
    while (result == EAGAIN && count < MOST_SLICES) {
        double working = processor_seconds();
        uint64_t start = now_nanoseconds();
        result = moat_collector_step(collector, nanoseconds);
        total += slices[count++] = seconds_since(start);
        working = processor_seconds() - working;
        longest_working = working > longest_working ? working : longest_working;
    }
    qsort(slices, count, sizeof *slices, compare_seconds);
    printf("%.6f %.6f %.6f %.6f\n", total, slices[count - 1], longest_working,
           slices[count * 99 / 100]);
    return result;
}

static int time_collection(moat_collector *collector) {
    uint64_t start = now_nanoseconds();
    int result = moat_collector_collect(collector);
    printf("%.6f\n", seconds_since(start));
    return result;
}

static int64_t parse_count(const char *text) {
    char *rest = NULL;
    long long count = strtoll(text, &rest, 10);
    if (count <= 0 || count > INT32_MAX || *rest != '\0') {
        errx(2, "'%s' is not a count", text);
    }
    return count;
}

int main(int count, char **arguments) {
    bool trusts = count == 5 && strcmp(arguments[4], "trust") == 0;
    if (count != 3 && count != 4 && !trusts) {
        errx(2,
             "usage: cycle_collector pairs|ring|random|aged OBJECTS [SLICE_MICROSECONDS [trust]]");
    }
    if (moat_collector_create == NULL) {
        errx(1, "this program must run on Moat");
    }
    int64_t objects = parse_count(arguments[2]);
    uint64_t slice = count >= 4 ? (uint64_t)parse_count(arguments[3]) * 1000 : 0;
    moat_collector *collector = require(moat_collector_create(trusts ? MOAT_TRUST_TOUCHES : 0));
    printf("%" PRIu64 " ", build_garbage(collector, arguments[1], objects));
    if (moat_collector_count(collector) != (size_t)objects) {
        errx(1, "some objects were in no cycle");
    }
    int result = slice != 0 ? time_slices(collector, slice) : time_collection(collector);
    if (result != 0 || moat_collector_count(collector) != 0) {
        errx(1, "%zu objects are left: %s", moat_collector_count(collector), strerror(result));
    }
    return 0;
}
