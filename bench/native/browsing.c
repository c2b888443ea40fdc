// A day of browsing. 29 documents of 2 to 30 MB, each a tree of nodes with strings and images, are
// loaded in 11 cycles. 30 are open at once. Each load closes the oldest, and leaves a few blocks
// behind for good. At the end all but one close, and the program rests.
//
// usage: browsing [SCALE]
#define _GNU_SOURCE
#include "resting.h"

enum {
    DOCUMENTS = 29,
    OPEN_AT_ONCE = 30,
    CYCLES = 11,
    WARM_CYCLES = 3, // the window is full in the second
    SMALLEST_MB = 2,
    SURVIVORS_OF_A_LOAD = 8,
    NODES_FOR_AN_IMAGE = 4000,
    PENDING_TOKENS = 64,
};

typedef struct Node {
    struct Node *parent;
    struct Node *first_child;
    struct Node *next_sibling;
    Block *content; // a string, an image, or NULL
} Node;

typedef struct Survivor {
    struct Survivor *earlier;
} Survivor;

typedef struct {
    Random random;
    size_t bytes;
    Node *root;
    Node *cursor;
    Block *tokens[PENDING_TOKENS]; // the parser's, which die young between the document's blocks
} Load;

static Survivor *history;
static uint64_t checksum;

static Block *add_block(Load *load, size_t size) {
    load->bytes += size;
    return block_fill(malloc(size), size, &load->random);
}

// Long text comes in pieces.
static Block *add_string(Load *load) {
    Block *string = add_block(load, random_small_size(&load->random));
    for (uint32_t more = random_below(&load->random, 40); more < 4; more++) {
        size_t piece = random_between(&load->random, 20, 400);
        string = block_resize(string, string->size + piece);
        load->bytes += piece;
    }
    return string;
}

static Block *add_image(Load *load) {
    size_t side = random_between(&load->random, 32, 640);
    return add_block(load, side * random_between(&load->random, 32, 480) * 4);
}

static void add_node(Load *load) {
    static const size_t sizes[] = {48, 48, 64, 64, 96, 120, 184, 320};
    size_t size = sizes[random_below(&load->random, sizeof sizes / sizeof *sizes)];
    Node *node = require(calloc(1, size));
    load->bytes += size;
    *node = (Node){load->cursor, .next_sibling = load->cursor->first_child};
    load->cursor->first_child = node;
    if (random_below(&load->random, NODES_FOR_AN_IMAGE) == 0) {
        node->content = add_image(load);
    } else if (random_below(&load->random, 2) == 0) {
        node->content = add_string(load);
    }
    uint32_t turn = random_below(&load->random, 4);
    if (turn == 0) {
        load->cursor = node;
    } else if (turn == 1 && load->cursor->parent != NULL) {
        load->cursor = load->cursor->parent;
    }
}

static void add_survivor(Random *random) {
    size_t size = random_between(random, 32, 400);
    Survivor *survivor = memset(require(malloc(size)), 'h', size);
    survivor->earlier = history;
    history = survivor;
}

// A document is the same in every cycle.
static Node *load_document(size_t number, double scale) {
    // 12 and 29 have no common factor, so each size comes once, and in no order.
    size_t bytes = scaled((SMALLEST_MB + number * 12 % DOCUMENTS) * 1000 * 1000, scale);
    Load load = {{number + 1}, .root = require(calloc(1, sizeof(Node)))};
    load.cursor = load.root;
    for (size_t survivors = 0; load.bytes < bytes;) {
        Block **token = &load.tokens[random_below(&load.random, PENDING_TOKENS)];
        checksum += block_consume(*token);
        *token = block_create(&load.random);
        add_node(&load);
        if (load.bytes * SURVIVORS_OF_A_LOAD > survivors * bytes) {
            add_survivor(&load.random);
            survivors++;
        }
    }
    checksum += consume_all(load.tokens, PENDING_TOKENS);
    return load.root;
}

// Children go before their parent.
static void close_document(Node *node) {
    while (node != NULL) {
        Node *child = node->first_child;
        if (child != NULL) {
            node->first_child = child->next_sibling;
            node = child;
            continue;
        }
        Node *parent = node->parent;
        checksum += block_consume(node->content);
        free(node);
        node = parent;
    }
}

// The slope of a least-squares line through the cycles' ends, as a share of their mean.
static double growth_percent(const double *sizes, size_t count) {
    double middle = (double)(count - 1) / 2;
    double sum = 0;
    double moment = 0;
    double spread = 0;
    for (size_t index = 0; index < count; index++) {
        double distance = (double)index - middle;
        sum += sizes[index];
        moment += distance * sizes[index];
        spread += distance * distance;
    }
    return 100 * moment / spread / (sum / (double)count);
}

int main(int count, char **arguments) {
    double scale = parse_scale(count > 1 ? arguments[1] : NULL);
    Node *documents[OPEN_AT_ONCE] = {0};
    double sizes[CYCLES];
    size_t loads = 0;
    for (size_t cycle = 0; cycle < CYCLES; cycle++) {
        for (size_t number = 0; number < DOCUMENTS; number++, loads++) {
            close_document(documents[loads % OPEN_AT_ONCE]);
            documents[loads % OPEN_AT_ONCE] = load_document(number, scale);
        }
        sizes[cycle] = resident_mib();
    }
    write_figure("growth_percent", growth_percent(sizes + WARM_CYCLES, CYCLES - WARM_CYCLES));
    for (size_t age = 0; age < OPEN_AT_ONCE - 1; age++) {
        close_document(documents[(loads + age) % OPEN_AT_ONCE]);
    }
    rest();
    end_as_it_is(checksum);
}
