// Each MISUSE must fail to compile, with the text that follows it. Without one, the right way to
// write each of them compiles. misuses.sh runs them all.
#include "subject_sandbox.hpp"

using moat::any_value;
using moat::tainted;

int host_function(int value);

int use(const moat::any_sandbox<subject_library> &box, const int *host_numbers) {
    const tainted<int> number = box->add(1, 2);
    const auto records = box.make<record>();
    const auto text = box.copy_string("text");
    const moat::callback doubler(box, [](tainted<int> value) { return value * 2; });
    int total = 0;

#if MISUSE == 1 // Write value.verify(validator)
    if (number) {
        total++;
    }
#elif MISUSE == 2 // Write value.verify(validator)
    total += number + 1 < 5 ? 1 : 0;
#elif MISUSE == 3 // Write value.verify(validator)
    total += host_numbers[number];
#elif MISUSE == 4 // Write value.verify(validator)
    total += std::vector<int>(3)[number];
#elif MISUSE == 5 // Write value.verify(validator)
    switch (number) {}
#elif MISUSE == 6 // Write value.verify(validator)
    total = records->count;
#elif MISUSE == 7 // Write value.verify(validator)
    total = *text && total;
#elif MISUSE == 8 // a validator returns bool
    total = number.verify([](int value) { return value; });
#else
    total += host_numbers[number.verify(moat::in_range(0, 3))];
#endif

#if MISUSE == 9 // Test it with p.non_null()
    if (records->next) {
        total++;
    }
#elif MISUSE == 10 // Test it with p.non_null()
    total += std::strlen(box->constant_text());
#elif MISUSE == 11 // a pointer stays tainted
    box->constant_text().verify(any_value);
#elif MISUSE == 12 // Write value.verify(validator)
    text.span(number);
#elif MISUSE == 13 // only numbers of a fixed width are copied in bulk
    records.span(1).verify(any_value);
#elif MISUSE == 14 // write moat::tainted value = pointer->field
    auto count = records->count;
#else
    const moat::tainted count = records->count;
    text.span(count.verify(moat::in_range(0, 4))).verify(any_value);
#endif

#if MISUSE == 15 // Allocate inside it with
    box->sum(host_numbers, 1);
#elif MISUSE == 16 // sandbox.copy_string(text)
    box->duplicate("text");
#elif MISUSE == 17 // Allocate inside it with
    records->name = "text";
#elif MISUSE == 18 // For NULL or 0, write nullptr
    box->duplicate(number);
#elif MISUSE == 19 // this pointer has the wrong type
    box->fill_record(text);
#elif MISUSE == 20 // Keep it in a variable
    records->name = box.copy_string("text");
#elif MISUSE == 21 // this is const in the library
    *box->constant_text() = 'x';
#elif MISUSE == 22 // this frees itself
    box.free(text);
#elif MISUSE == 23 // another number of arguments
    box->add(1);
#elif MISUSE == 24 // a number is needed here
    box->same_number(host_numbers);
#else
    records->name = text;
    box->sum(box.copy(host_numbers, 1), 1);
#endif

#if MISUSE == 25 // Register it: moat::callback
    box->apply(host_function, 1);
#elif MISUSE == 26 // Register it: moat::callback
    records->measure = [](int value) { return value; };
#elif MISUSE == 27 // Write value.verify(validator)
    const moat::callback untainted(box, host_function);
    box->apply(untainted, 1);
#elif MISUSE == 28 // this callback does not take the library's arguments
    box->lend_local(doubler);
#elif MISUSE == 29 // this callback must return a value
    const moat::callback silent(box, [](auto) {});
    box->apply(silent, 1);
#elif MISUSE == 30 // Keep it in a variable
    records->measure = moat::callback(box, [](auto value) { return value; });
#else
    records->measure = doubler;
#endif
    return total;
}
