#include "options/spelling.h"

// Longer than any valid word. What was typed beyond it cannot change which is nearest by much.
enum { COMPARED_BYTES = 32 };

// Dropping letters costs least, so that "guard" is nearer to "guard_pages" than to "zero".
enum { OMISSION_COST = 1, ADDITION_COST = 2, CHANGE_COST = 3 };

// Edit distance, one row of the table at a time.
static size_t distance(struct slice typed, const char *word) {
    size_t length = min_size(typed.length, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];
    for (size_t column = 0; column <= length; column++) {
        row[column] = column * ADDITION_COST;
    }
    for (; *word != '\0'; word++) {
        size_t diagonal = row[0];
        row[0] += OMISSION_COST;
        for (size_t column = 1; column <= length; column++) {
            size_t changed =
                diagonal + (is_same_letter(typed.bytes[column - 1], *word) ? 0 : CHANGE_COST);
            diagonal = row[column];
            row[column] = min_size(
                changed, min_size(row[column] + OMISSION_COST, row[column - 1] + ADDITION_COST));
        }
    }
    return row[length];
}

void nearest_consider(struct nearest *nearest, struct slice typed, const char *word) {
    size_t found = distance(typed, word);
    if (nearest->word == NULL || found < nearest->distance) {
        *nearest = (struct nearest){word, found};
    }
}
