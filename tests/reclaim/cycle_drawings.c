// The graph as DOT.
#include "cycle_nodes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *drawing_of(moat_collector *collector) {
    static char text[MIB];
    int file = memfd_create("drawing", 0);
    REQUIRE(file >= 0 && moat_collector_write_dot(collector, file) == 0);
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    REQUIRE(length > 0 && close(file) == 0);
    text[length] = '\0';
    return text;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++) {
        count++;
    }
    return count;
}

MOAT_SCENARIO(a_drawing_has_each_object_and_reference) {
    static const moat_object_type leaf_type = {.size = sizeof leaf_type};
    moat_collector *collector = new_collector(0);
    struct node *ring = new_ring(collector, &node_type, 1);
    void *leaf = ring->edges[2] = new_node(collector, &leaf_type);
    char wanted[400];
    snprintf(wanted, sizeof wanted,
             "digraph objects {\n"
             "  \"%1$p\" [label=\"object\\ncount 1\", shape=box];\n"
             "  \"%2$p\" [label=\"node\\ncount 2\"];\n"
             "  \"%2$p\" -> \"%2$p\";\n"
             "  \"%2$p\" -> \"%1$p\";\n"
             "}\n",
             leaf, (void *)ring);
    REQUIRE(strcmp(drawing_of(collector), wanted) == 0);
    REQUIRE_EQUAL(moat_collector_write_dot(collector, -1), EBADF);
    moat_object_release(ring);
    require_all_collected(collector);
}

MOAT_SCENARIO(names_stay_text) {
    moat_object_type type = {.size = sizeof type, .name = "\"]; a -> b\n\\N &lt; \xC3\xA9\xFF\\"};
    moat_collector *collector = new_collector(0);
    struct node *node = new_node(collector, &type);
    REQUIRE(strstr(drawing_of(collector),
                   "[label=\"\\\"]; a -> b?\\\\N &amp;lt; \xC3\xA9?\\\\\\ncount 1\"") != NULL);

    char long_name[1000] = {0};
    type.name = memset(long_name, '&', sizeof long_name - 1);
    type.unlink = unlink_node;
    node->edges[0] = new_chain(collector, &type, 50);
    REQUIRE_EQUAL(occurrences(drawing_of(collector), "&amp;...\\ncount 1\", shape=box];\n"), 51);
    moat_object_release(node);
    require_all_collected(collector);
}

MOAT_SCENARIO(a_drawing_between_any_slices_is_whole) {
    moat_object_type opaque = node_type;
    opaque.traverse = NULL;
    moat_collector *collector = new_collector(0);
    struct node *kept = new_ring(collector, &node_type, 70);
    struct node *garbage = new_ring(collector, &node_type, 70);
    garbage->edges[1] = new_chain(collector, &opaque, 5);
    moat_object_release(garbage);
    do {
        REQUIRE_EQUAL(occurrences(drawing_of(collector), "label"), moat_collector_count(collector));
    } while (moat_collector_step(collector, 0) == EAGAIN);
    REQUIRE_EQUAL(occurrences(drawing_of(collector), " -> "), 70);
    moat_object_release(kept);
    require_all_collected(collector);
}
