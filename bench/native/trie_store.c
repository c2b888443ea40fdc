// A key-value store. Six threads each insert 1.1 million keys into a Patricia trie of their own,
// look them all up forwards and backwards, and free them, five times.
//
// usage: trie_store [SCALE]
#include "patricia.h"

enum { THREADS = 6, KEYS = 1100000, ROUNDS = 5 };

// Keys are paths such as "orders/3100417/invoice.pdf". Ids count up, and arrive in batches that
// belong to one folder and differ in the last two digits.
enum { FIRST_BATCH = 30000, BATCH_DIGITS = 5, BATCH_KEYS = 100, WORDS = 8 };

typedef struct {
    char text[39];
    uint8_t length;
} Word;

#define WORD(text) {text, sizeof(text) - 1}

static const Word folders[WORDS] = {
    WORD("u/"),
    WORD("orders/"),
    WORD("sessions/"),
    WORD("carts/"),
    WORD("media/uploads/"),
    WORD("catalogue/products/"),
    WORD("mail/out/"),
    WORD("audit/eu-west/payment-events/"),
};

static const Word names[WORDS] = {
    WORD(""),
    WORD("/id"),
    WORD("/state"),
    WORD("/profile"),
    WORD("/invoice.pdf"),
    WORD("/delivery-address"),
    WORD("/history/latest.json"),
    WORD("/attachments/thumbnail-640x480.jpeg"),
};

typedef struct {
    pthread_t thread;
    uint64_t seed;
    uint64_t checksum;
} Worker;

static size_t batches;

static const Word *word_for(const Word *words, uint64_t number) {
    uint64_t mixed = number * 0x9E3779B97F4A7C15U;
    return &words[((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U >> 32) % WORDS];
}

// Whole words are copied, in line, so that making the keys takes little of the time.
static void make_batch(Key *keys, uint64_t seed, size_t batch) {
    Word start = *word_for(folders, seed + batch);
    size_t number = FIRST_BATCH + batch;
    for (int place = BATCH_DIGITS - 1; place >= 0; place--, number /= 10) {
        start.text[start.length + place] = (char)('0' + number % 10);
    }
    size_t length = (size_t)start.length + BATCH_DIGITS;
    for (unsigned index = 0; index < BATCH_KEYS; index++) {
        const Word *name = word_for(names, seed + batch * BATCH_KEYS + index);
        unsigned char *bytes = keys[index].bytes;
        __builtin_memcpy(bytes, &start, sizeof start);
        bytes[length] = (unsigned char)('0' + index / 10);
        bytes[length + 1] = (unsigned char)('0' + index % 10);
        __builtin_memcpy(bytes + length + 2, name, sizeof *name);
        keys[index].length = length + 2 + name->length + 1;
    }
}

static uint64_t look_up(Link root, const Key *key, uint64_t value) {
    const Record *record = trie_find(root, key);
    if (record == NULL || record->value != value) {
        errx(1, "the key %s is lost", key->bytes);
    }
    return value * record->length;
}

static uint64_t run_round(uint64_t seed) {
    Key keys[BATCH_KEYS] = {0};
    Link root = NULL;
    for (size_t batch = 0; batch < batches; batch++) {
        make_batch(keys, seed, batch);
        for (size_t index = 0; index < BATCH_KEYS; index++) {
            trie_insert(&root, &keys[index], batch * BATCH_KEYS + index);
        }
    }
    uint64_t checksum = 0;
    for (size_t batch = 0; batch < batches; batch++) {
        make_batch(keys, seed, batch);
        for (size_t index = 0; index < BATCH_KEYS; index++) {
            checksum += look_up(root, &keys[index], batch * BATCH_KEYS + index);
        }
    }
    for (size_t batch = batches; batch-- != 0;) {
        make_batch(keys, seed, batch);
        for (size_t index = BATCH_KEYS; index-- != 0;) {
            checksum += look_up(root, &keys[index], batch * BATCH_KEYS + index);
        }
    }
    if (trie_destroy(root) != batches * BATCH_KEYS) {
        errx(1, "the trie has the wrong number of records");
    }
    return checksum;
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        worker->checksum += run_round((worker->seed * ROUNDS + round) * KEYS);
    }
    return NULL;
}

int main(int count, char **arguments) {
    batches = scaled(KEYS / BATCH_KEYS, parse_scale(count > 1 ? arguments[1] : NULL));
    Worker workers[THREADS] = {0};
    for (int index = 0; index < THREADS; index++) {
        workers[index].seed = (uint64_t)index;
        workers[index].thread = thread_start(work, &workers[index]);
    }
    uint64_t checksum = 0;
    for (int index = 0; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        checksum += workers[index].checksum;
    }
    print_checksum(checksum);
    return 0;
}
