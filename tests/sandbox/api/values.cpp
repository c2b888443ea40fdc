// Numbers, pointers, structs, spans and callbacks cross the boundary whole, on every back end.
#include "fixture.hpp"

#include <climits>
#include <deque>
#include <numeric>
#include <random>

namespace {

struct values : on_back_end {};
RUN_ON(values, "none", "wasm", "process");

TEST_P(values, numbers_of_each_width_go_in_and_come_out) {
    EXPECT_EQ(plain(box->add(box->add(1, 2), -10)), -7);
    EXPECT_EQ(plain(box->mix(0.5, 0.25, -(1LL << 40), 200)), 200.75 - (1LL << 40));
    EXPECT_EQ(plain(box->negate(5)), -5L);
    EXPECT_EQ(plain(box->same_number(UINT64_MAX)), UINT64_MAX);
}

TEST_P(values, a_number_that_would_lose_bits_is_refused) {
    EXPECT_FAILS(rejected, "does not fit", box->add(1LL << 32, 0));
    if (GetParam() == "wasm") {
        EXPECT_FAILS(rejected, "does not fit", box->negate(1L << 32));
    } else {
        EXPECT_EQ(plain(box->negate(1L << 32)), -(1L << 32));
    }
}

TEST_P(values, a_rejection_names_the_value_and_the_line) {
    EXPECT_EQ(box->add(2, 2).verify(moat::in_range(0U, 4U)), 4);
    const std::string place = "values.cpp:" + std::to_string(__LINE__ + 1) + ": -1 ";
    EXPECT_FAILS(rejected, place, box->add(0, -1).verify(moat::in_range(0U, ~0U)));
    EXPECT_FAILS(rejected, "3 from", box->add(1, 2).verify(moat::one_of(1, 2)));
}

TEST_P(values, the_host_reads_a_struct_in_the_librarys_layout) {
    EXPECT_EQ(box.size_of<record>(), plain(box->size_of_record()));
    const auto filled = box.make<record>();
    box->fill_record(filled);
    EXPECT_EQ(plain(filled->tag), 'r');
    EXPECT_EQ(plain(filled->next->next->count), -7);
    EXPECT_EQ(filled->name.verify_string(10, any_value), "filled");
    EXPECT_EQ(plain(filled->corners[1].x), 3);
    EXPECT_EQ(plain(filled->weight), 2.5);
    EXPECT_EQ(plain(filled->measure(5)), 15);
    EXPECT_TRUE(plain(filled->is_set));
    EXPECT_FAILS(bad_pointer, "past the end", filled->corners[2].x = 1);
}

TEST_P(values, the_host_writes_a_struct_in_the_librarys_layout) {
    const auto records = box.make<record>(2);
    const auto name = box.copy_string("four");
    const moat::callback measure(box, [](tainted<int> length) { return length * 100; });
    for (int index = 0; index < 2; index++) {
        records[index].count = 10;
        records[index].count += 1;
        records[index].corners[1].y = 2;
        records[index].name = name;
        records[index].measure = measure;
    }
    records->next = records + 1;
    EXPECT_EQ(plain(box->total_of_records(records)), 2 * 413);
    EXPECT_EQ(plain(records->next - records), 1);
}

TEST_P(values, a_struct_by_value_goes_through_pointers) {
    const auto points = box.make<point>(2);
    points[0].x = 1;
    box->mirror(points + 1, points);
    EXPECT_EQ(plain(points[1].y), 1);
}

TEST_P(values, spans_are_copied_in_and_out) {
    std::vector<std::int32_t> numbers(100000);
    std::iota(numbers.begin(), numbers.end(), -5);
    const auto inside = box.copy(numbers.data(), numbers.size());
    EXPECT_EQ(plain(box->sum(inside, inside.size())),
              std::accumulate(numbers.begin(), numbers.end(), 0LL));
    EXPECT_EQ(inside.verify(any_value), numbers);
    EXPECT_FAILS(bad_pointer, "past the end", inside.subspan(99999, 2));
    EXPECT_FAILS(bad_pointer, "past the end", inside[box->add(0, -1)]);

    float reals[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    const auto doubled = box.copy(reals, 9);
    box->double_each(doubled, 9);
    doubled.verify_into(reals, 9, any_value);
    EXPECT_EQ(reals[3] + reals[8], 26);
    EXPECT_FAILS(misuse, "too little room", doubled.verify_into(reals, 8, any_value));
    EXPECT_FAILS(rejected, "a span", doubled.verify_into(reals, 9, [](auto...) { return false; }));
    EXPECT_EQ(reals[8], 0);
}

TEST_P(values, strings_of_any_length_are_read_up_to_a_limit) {
    for (const std::size_t length : {0, 1, 1023, 1024, 1025, 70000}) {
        const std::string text(length, 's');
        const auto copy = box->duplicate(box.copy_string(text));
        EXPECT_EQ(copy.verify_string(length, any_value), text);
        EXPECT_EQ(copy.verify_string(SIZE_MAX, any_value), text);
        if (length != 0) {
            EXPECT_FAILS(rejected, "more than", copy.verify_string(length - 1, any_value));
        }
        box.free(copy);
    }
}

TEST_P(values, constants_and_globals_are_reached) {
    EXPECT_EQ(box->constant_text().verify_string(100, any_value), "in the library's constants");
    *box->counter() = 41;
    EXPECT_EQ(plain(box->count_up()), 42);
    EXPECT_EQ(plain(*box->counter()), 42);
}

TEST_P(values, null_is_never_followed) {
    const auto null = box->pointer_to(0);
    EXPECT_TRUE(plain(null == nullptr));
    EXPECT_FAILS(bad_pointer, "null", *null);
    EXPECT_FAILS(rejected, "null", null.non_null());
}

TEST_P(values, memory_is_zeroed_and_freed_with_its_scope) {
    for (int round = 0; round < 600; round++) {
        const auto block = box.make<char>(1 << 20);
        ASSERT_EQ(plain(block[5000]), 0);
        block[5000] = 1;
    }
    EXPECT_FAILS(memory_limit, "asked for more", box.make<double>(SIZE_MAX / 4));
    EXPECT_TRUE(box.is_usable());
}

TEST_P(values, a_pointer_belongs_to_one_sandbox_until_its_reset) {
    const subject other = start(GetParam());
    auto text = box.copy_string("text");
    EXPECT_FAILS(misuse, "another", other->duplicate(text));
    const tainted<char *> pointer = text;
    box.reset();
    EXPECT_FAILS(misuse, "reset", *pointer);
    box = start(GetParam());
    EXPECT_FAILS(misuse, "destroyed", text.verify(any_value));
}

TEST_P(values, the_escape_hatch_leads_out_and_back_in) {
    const auto text = box.copy_string("text");
    char *raw = moat::unsafe_untaint(text, 5);
    raw[0] = 'n';
    EXPECT_EQ(moat::unsafe_taint(box, raw).verify_string(4, any_value), "next");
    EXPECT_EQ(moat::unsafe_untaint(box->add(1, 1)), 2);
    char own[] = "own";
    if (GetParam() == "none") {
        EXPECT_EQ(moat::unsafe_taint(box, own).verify_string(3, any_value), "own");
    } else {
        EXPECT_FAILS(misuse, "only moat::none", moat::unsafe_taint(box, own));
    }
}

TEST_P(values, callbacks_get_tainted_arguments_and_give_results) {
    const moat::callback real(
        box, [](tainted<float> small, auto large, auto wide) { return small + large + wide; });
    EXPECT_EQ(plain(box->apply_real(real)), 0.75 + (1LL << 40));
    const moat::callback edit(box, [](tainted<point *> local) { local->x = local->x * local->y; });
    box->lend_local(edit);
    EXPECT_EQ(plain(*box->counter()), 30);
}

TEST_P(values, a_callback_may_call_this_sandbox_and_others) {
    const subject other = start(GetParam());
    const moat::callback inner(other, [&](auto value) { return box->add(value, 100); });
    const moat::callback outer(box, [&](auto value) { return other->apply(inner, value); });
    EXPECT_EQ(plain(box->apply(outer, 5)), 107);
    EXPECT_FAILS(misuse, "another", other->apply(outer, 0));
}

TEST_P(values, an_exception_leaves_through_nested_calls_any_number_of_times) {
    const moat::callback inner(box, [](auto) -> int { throw std::domain_error("inner"); });
    const moat::callback outer(box, [&](auto value) { return box->apply(inner, value); });
    for (int round = 0; round < 1500; round++) {
        ASSERT_THROW(box->apply(outer, round), std::domain_error);
    }
    const moat::callback catcher(box, [&](auto value) {
        EXPECT_THROW(box->apply(inner, value), std::domain_error);
        return 8;
    });
    EXPECT_EQ(plain(box->apply(catcher, 1)), 9);
}

TEST_P(values, setjmp_works_inside_and_around_callbacks) {
    int calls = 0;
    const moat::callback nothing(box, [] {});
    const moat::callback on_the_way(box,
                                    [&] { calls += plain(box->jump_from_depth(1, nothing)) / 42; });
    EXPECT_EQ(plain(box->jump_from_depth(9, on_the_way)), 42);
    EXPECT_EQ(calls, 10);
}

TEST_P(values, sixteen_callbacks_of_a_type_fit_and_their_places_are_reused) {
    const auto giving = [](int number) { return [number](auto) { return number; }; };
    std::deque<moat::callback<decltype(giving(0))>> callbacks;
    for (int number = 0; number < 16; number++) {
        EXPECT_EQ(plain(box->apply(callbacks.emplace_back(box, giving(number)), 0)), number + 1);
    }
    EXPECT_FAILS(misuse, "at most 16", box->apply(callbacks.emplace_back(box, giving(50)), 0));
    callbacks.pop_front();
    EXPECT_EQ(plain(box->apply(callbacks.back(), 0)), 51);
}

TEST_P(values, a_callback_cannot_reset_its_sandbox_and_survives_its_end) {
    const moat::callback resetter(box, [&] { box.reset(); });
    EXPECT_FAILS(misuse, "inside its own callback", box->jump_from_depth(0, resetter));
    const moat::callback ender(box, [&] { const subject taken = std::move(box); });
    EXPECT_FAILS(misuse, "destroyed", box->jump_from_depth(0, ender));
}

TEST(arithmetic, agrees_with_exact_numbers_or_refuses) {
    std::mt19937 random(1);
    const auto any_int = [&] { return static_cast<int>(random()) >> random() % 32; };
    const auto check = [](auto compute, long long exact) {
        if (exact == static_cast<int>(exact)) {
            EXPECT_EQ(plain(compute()), exact);
        } else {
            EXPECT_FAILS(rejected, "overflows", compute());
        }
    };
    for (int round = 0; round < 5000; round++) {
        const tainted<int> left = any_int();
        const int right = any_int();
        const long long wide = plain(left);
        const long long undefined = LLONG_MAX;
        check([&] { return left + right; }, wide + right);
        check([&] { return right - left; }, right - wide);
        check([&] { return left * right; }, wide * right);
        check([&] { return left / right; }, right == 0 ? undefined : wide / right);
        check([&] { return left << right; },
              wide < 0 || right < 0 || right > 31 ? undefined : wide << right);
        EXPECT_EQ(plain(left < static_cast<unsigned>(right)), wide < static_cast<unsigned>(right));
    }
    EXPECT_FAILS(rejected, "overflows", tainted<int>(INT_MIN) / -1);
}

} // namespace
