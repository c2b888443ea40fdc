// These cannot be bound, so only their names matter.
void with_list(void) {}
void with_long_double(void) {}
void with_int128(void) {}
void with_opaque(void) {}
void too_many(void) {}

// A program among the sources is never linked.
int defined_nowhere(void);

int main(void) {
    return defined_nowhere();
}
