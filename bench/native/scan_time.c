// Builds a live heap, loses a few blocks, and times Moat's scan for them. Prints the number of live
// blocks, and the seconds of the quickest scan.
//
// usage: scan_time tree BYTES | list NODES
#define _GNU_SOURCE
#include "../../include/moat.h"
#include "figures.h"
#include "stress.h"

#include <dlfcn.h>

enum {
    SCANS = 2,
    LOST = 1000,
    // A stale word on the stack or in a register may keep a lost block reachable.
    MOST_OVERLOOKED = 10,
    BRANCHES = 4,
};

typedef struct Link {
    struct Link *next;
} Link;

typedef struct Node {
    struct Node *children[BRANCHES];
    struct Node *next; // in the order of allocation
    char text[];
} Node;

static void *volatile root;

static size_t build_list(size_t nodes) {
    Link *head = NULL;
    for (size_t made = 0; made < nodes; made++) {
        Link *link = require(malloc(sizeof *link));
        link->next = head;
        head = link;
    }
    root = head;
    return nodes;
}

// Each size fills its slot, so that the process is hardly larger than its live heap.
static size_t random_node_size(Random *random) {
    static const size_t sizes[] = {63, 63, 63, 127, 127, 255, 255, 1023};
    return sizes[random_below(random, sizeof sizes / sizeof *sizes)];
}

static Node *node_create(size_t size) {
    Node *node = require(calloc(1, size));
    memset(node->text, 'x', size - sizeof *node);
    return node;
}

// Level by level.
static size_t build_tree(size_t bytes) {
    Random random = {1};
    Node *parent = node_create(sizeof *parent);
    Node *last = parent;
    root = parent;
    size_t children = 0;
    for (size_t used = 0; used < bytes; children++) {
        size_t size = random_node_size(&random);
        last->next = node_create(size);
        last = last->next;
        parent->children[children % BRANCHES] = last;
        if (children % BRANCHES == BRANCHES - 1) {
            parent = parent->next;
        }
        used += size;
    }
    return children + 1;
}

static void lose_blocks(void) {
    for (size_t lost = 0; lost < LOST; lost++) {
        root = node_create(sizeof(Node));
    }
    root = NULL;
}

static double time_scan(void) {
    __typeof__(moat_leaks_walk) *walk = dlsym(RTLD_DEFAULT, "moat_leaks_walk");
    if (walk == NULL) {
        errx(1, "this program must run on Moat");
    }
    uint64_t start = now_nanoseconds();
    long found = walk(NULL, NULL, NULL, NULL);
    uint64_t end = now_nanoseconds();
    if (found < 0) {
        err(1, "the scan failed");
    }
    if (found > LOST || found < LOST - MOST_OVERLOOKED) {
        errx(1, "%d blocks were lost, but the scan found %ld", LOST, found);
    }
    return (double)(end - start) / 1e9;
}

int main(int count, char **arguments) {
    char *rest = NULL;
    long long amount = count == 3 ? strtoll(arguments[2], &rest, 10) : 0;
    if (amount <= 0 || *rest != '\0' ||
        (strcmp(arguments[1], "tree") != 0 && strcmp(arguments[1], "list") != 0)) {
        errx(2, "usage: scan_time tree BYTES | list NODES");
    }
    lose_blocks();
    size_t blocks = (strcmp(arguments[1], "tree") == 0 ? build_tree : build_list)((size_t)amount);
    double quickest = time_scan();
    for (int scan = 1; scan < SCANS; scan++) {
        double seconds = time_scan();
        quickest = seconds < quickest ? seconds : quickest;
    }
    printf("%zu %.6f\n", blocks, quickest);
    return 0;
}
