// The readers of /proc/self/maps and of x86-64 instructions, on good and on random input.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fault/memory.h"
#include "fault/operands.h"
#include "os/pages.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const char SMAPS[] = "1000-3000 r-xp 00000000 fe:00 12      /bin/a [stack]\n"
                            "VmFlags: rd ex mr\n"
                            "3000-4000 rw-p 00000000 00:00 0 \n"
                            "Anonymous:  4 kB\n"
                            "VmFlags: rd wr dd ac \n"
                            "a000-b000 rw-p 00000000 00:00 0       [stack]\n"
                            "VmFlags: rd wr gd\n";

static bool find_in(const char *text, size_t length, uintptr_t address, struct region *region) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, length), length);
    close(ends[1]);
    bool is_found = memory_find_region_in(ends[0], address, region);
    close(ends[0]);
    return is_found;
}

TEST(regions_are_read) {
    struct region region;
    assert_true(find_in(SMAPS, strlen(SMAPS), 0x2FFF, &region));
    assert_true(region.is_executable && region.is_file && !region.is_writable);
    assert_false(region.is_concealed || region.is_first_stack);
    assert_true(find_in(SMAPS, strlen(SMAPS), 0x3000, &region));
    assert_true(region.is_writable && region.is_concealed && !region.is_file);
    assert_true(find_in(SMAPS, strlen(SMAPS), 0xA000, &region));
    assert_true(region.is_first_stack && !region.is_concealed);
    assert_false(find_in(SMAPS, strlen(SMAPS), 0x4000, &region));
}

TEST(damaged_text_gives_no_wrong_region) {
    unsigned seed = 1;
    for (size_t round = 0; round < 5000; round++) {
        char text[3 * 1024];
        for (size_t index = 0; index < sizeof text; index++) {
            char byte = SMAPS[index % strlen(SMAPS)];
            bool is_damaged = rand_r(&seed) % 40 == 0 || (byte == '\n' && round % 4 == 0);
            text[index] = (char)(is_damaged ? rand_r(&seed) : byte);
        }
        uintptr_t address = (uintptr_t)rand_r(&seed) % 0xC000;
        struct region region;
        if (find_in(text, (size_t)rand_r(&seed) % sizeof text, address, &region)) {
            assert_in_range(address, region.start, region.end - 1);
        }
    }
}

TEST(reading_stops_at_an_inaccessible_page) {
    char *pages = pages_map_hidden(page_size);
    char bytes[8];
    assert_int_equal(memory_read(bytes, (uintptr_t)pages + page_size - 3, sizeof bytes), 3);
    assert_int_equal(memory_read(bytes, (uintptr_t)pages - 1, sizeof bytes), 0);
}

// Each register holds a value that names it.
#define VALUE(name) ((uintptr_t)(REG_##name + 1) << 56)

static struct operands operands_in(const void *bytes, size_t count) {
    ucontext_t context;
    for (uintptr_t index = 0; index < sizeof context.uc_mcontext / sizeof(uintptr_t); index++) {
        ((uintptr_t *)&context.uc_mcontext)[index] = (index + 1) << 56;
    }
    return operands_of(&(struct fault){.context = &context, .code = {0x1000, bytes, count}});
}

#if defined(__x86_64__)
#define FIRST_POINTER(code) operands_in(code, sizeof(code) - 1).pointers[0]

TEST(instructions_name_their_addresses) {
    // mov %rax, -8(%r13)
    assert_int_equal(FIRST_POINTER("\x49\x89\x45\xF8"), VALUE(R13) - 8);
    // movzwl 0x100(%rbx, %r12, 2), %eax
    assert_int_equal(FIRST_POINTER("\x42\x0F\xB7\x84\x63\x00\x01\x00\x00"),
                     VALUE(RBX) + 2 * VALUE(R12) + 0x100);
    // lock incl (%rsp)
    assert_int_equal(FIRST_POINTER("\xF0\xFF\x04\x24"), VALUE(RSP));
    // pshufb (%rcx), %xmm0
    assert_int_equal(FIRST_POINTER("\x66\x0F\x38\x00\x01"), VALUE(RCX));
    // vmovdqu (%rsi), %ymm0; the same from r9; vmovdqu64 (%rdi), %zmm16
    assert_int_equal(FIRST_POINTER("\xC5\xFE\x6F\x06"), VALUE(RSI));
    assert_int_equal(FIRST_POINTER("\xC4\xC1\x7E\x6F\x01"), VALUE(R9));
    assert_int_equal(FIRST_POINTER("\x62\xE1\xFE\x48\x6F\x07"), VALUE(RDI));
    // call *%r11; rep stosb
    assert_int_equal(FIRST_POINTER("\x41\xFF\xD3"), VALUE(R11));
    assert_int_equal(FIRST_POINTER("\xF3\xAA"), VALUE(RDI));
    // hlt; and an instruction that is cut short
    assert_int_equal(operands_in("\xF4\x00", 2).count, 0);
    assert_int_equal(operands_in("\x49\x89\x45", 3).count, 0);
}
#endif

TEST(random_instructions_are_not_read_past_their_end) {
    char *end = (char *)pages_map_hidden(page_size) + page_size;
    unsigned seed = 1;
    for (size_t round = 0; round < 200000; round++) {
        size_t count = (size_t)rand_r(&seed) % 17;
        for (char *byte = end - count; byte < end; byte++) {
            *byte = (char)(round % 8 == 0 ? 0x66 : rand_r(&seed));
        }
        assert_in_range(operands_in(end - count, count).count, 0, 3);
    }
}

int main(void) {
    pages_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_are_read),
        cmocka_unit_test(damaged_text_gives_no_wrong_region),
        cmocka_unit_test(reading_stops_at_an_inaccessible_page),
#if defined(__x86_64__)
        cmocka_unit_test(instructions_name_their_addresses),
#endif
        cmocka_unit_test(random_instructions_are_not_read_past_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
