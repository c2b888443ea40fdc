// C++ exceptions pass through moat_try, and out of the program's handler.
#include "support/support.h"

extern "C" {
#include "crashes.h"
}

namespace {

void throw_seven(void * /*unused*/) {
    throw 7;
}

void throw_through_two(void * /*unused*/) {
    moat_try(throw_seven, nullptr);
}

void catch_then_fault(void * /*unused*/) {
    try {
        moat_try(throw_through_two, nullptr);
        fail_at(__FILE__, __LINE__, "it returned after an exception had left it");
    } catch (int number) {
        REQUIRE_EQUAL(number, 7);
    }
    write_byte(nullptr);
}

void throw_signal(int number, siginfo_t * /*details*/, void * /*context*/) {
    throw number;
}

void catch_fault(void *address) {
    try {
        *static_cast<volatile char *>(opaque_pointer(address)) = 1;
        fail_at(__FILE__, __LINE__, "no fault");
    } catch (int number) {
        REQUIRE_EQUAL(number, SIGSEGV);
    }
}

} // namespace

MOAT_SCENARIO(an_exception_leaves_no_mark_behind) {
    set_options("report=none");
    REQUIRE_EQUAL(moat_try(catch_then_fault, nullptr), SIGSEGV);
    REQUIRE_EQUAL(outcome_of(catch_then_fault, nullptr)->status, 128 + SIGSEGV);
}

SCENARIO(a_handler_may_throw) {
    set_handler(SIGSEGV, throw_signal, SA_NODEFER);
    catch_fault(nullptr);
    if (on_moat()) {
        REQUIRE_EQUAL(moat_try(catch_fault, nullptr), 0);
    }
}
