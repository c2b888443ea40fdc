// Uses the bindings of sample/ on each back end, and prints the checks that fail.
#include "sample_sandbox.hpp"

#include <cstdio>

#define HAS_TYPE(field, ...)                                                                   \
    static_assert(std::is_same_v<decltype(moat::tainted<struct everything *>()->field.load()), \
                                 moat::tainted<__VA_ARGS__>>)

HAS_TYPE(letter, char);
HAS_TYPE(wide, int64_t);
HAS_TYPE(colour, unsigned);
HAS_TYPE(size.operator&(), moat::c_ulong *);
HAS_TYPE(fixed.operator&(), const int *);
HAS_TYPE(text, char *);
HAS_TYPE(words, const char *const *);
HAS_TYPE(grid, short (*)[3]);
HAS_TYPE(corner.y, double);
HAS_TYPE(real, float);
HAS_TYPE(print, void *);
HAS_TYPE(transform, moat::c_long (*)(point *, float));
HAS_TYPE(file, FILE *);
HAS_TYPE(rest, char *);
static_assert(!moat::detail::has_layout<FILE>);
static_assert(std::is_same_v<decltype(start), int(int *, int)>);

#define CHECK(value, expected)                           \
    if ((value).verify(moat::any_value) != (expected)) { \
        std::printf("%s: wrong %s\n", back_end, #value); \
    }

using sample = moat::any_sandbox<sample_library>;

static void check_numbers(const sample &box, const char *back_end) {
    CHECK(box->negate(5), -5);
    CHECK(box->sum(-1, 65535, int64_t{1} << 40, 0.5F, true), 65535.5 + (int64_t{1} << 40));
    const auto words = box.make<const char *>(3);
    const auto word = box.copy_string("word");
    words[0] = word;
    words[1] = word;
    CHECK(box->count(words, 3), 2);
}

static void check_structs(const sample &box, const char *back_end) {
    const auto points = box.make<point>(2);
    points->x = 4;
    points->y = 1.5;
    box->mirror(points + 1, points);
    CHECK(points[1].x, -4);
    CHECK(points[1].y, -1.5);

    const auto all = box.make<struct everything>();
    box->fill(all);
    CHECK(all->grid[1][2], 12);
    CHECK(all->pairs[1].second, -13);
    CHECK(all->inner.depth, 14);
    CHECK(all->high, 15);
    CHECK(all->class_, 16);
    CHECK(all->transform(&all->corner, 2.0F), 34);

    moat::callback transform(box, [](auto at, auto factor) {
        return at->x + static_cast<int>(factor.verify(moat::one_of(2.5)) * 2);
    });
    CHECK(box->apply(transform, points), 9);
}

static void check_names(const sample &box, const char *back_end) {
    const auto unnamed = box.make<std::remove_pointer_t<unnamed_handle>>();
    unnamed->secret = 7;
    CHECK(box->everything(nullptr, unnamed), 7);
    CHECK(box->delete_(1), 2);
    CHECK(box->renamed(), 2);
    CHECK(box->labelled(), 3);
    CHECK(box->without_prototype(), 5);
}

static void check_macros(const sample &box, const char *back_end, int size_of_long) {
    const auto out = box.make<int>();
    CHECK(box->start(out, 9), 9);
    CHECK(box->start_default(out), 6);
    CHECK(box->peek(out), size_of_long);
    CHECK(box->add_two(20, 3), 23);
    const auto hidden = box.make<guest_only>();
    hidden->value = 8;
    CHECK(box->guest_value(hidden), 8);
}

static void check(const sample &box, const char *back_end, int size_of_long) {
    check_numbers(box, back_end);
    check_structs(box, back_end);
    check_names(box, back_end);
    check_macros(box, back_end, size_of_long);
    std::printf("%s\n", back_end);
}

int main() {
    check(moat::sandbox<sample_library, moat::none>(), "none", 8);
    check(moat::sandbox<sample_library, moat::process>(), "process", 8);
#ifndef FROM_LIBRARY
    check(moat::sandbox<sample_library, moat::wasm>(), "wasm", 4);
#else
    int size = 0;
    std::printf("direct %d\n", start_default(&size));
#endif
}
