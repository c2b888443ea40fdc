// Ways to fault, and to see what Moat makes of them.
#pragma once

#include <signal.h>

#include "support/probes.h"

// Each can be given to moat_try.
void read_byte(void *address);
void write_byte(void *address);
void call_address(void *address);
void run_illegal_instruction(void *unused);
void divide_by_zero(void *unused); // no fault on AArch64
void overflow_stack(void *unused);

// An anonymous page, with another of the same kind after it.
char *mapped_page(int protection);
// A page of a file that is too short to have it.
char *page_past_end_of_file(void);

// What a child process wrote to standard error, and how it ended, as wait_for says.
struct outcome {
    int status;
    char errors[16 * 1024];
};

// Valid until the next call.
const struct outcome *outcome_of(void (*work)(void *), void *argument);

#define REQUIRE_SAID(outcome, words) require_said(__FILE__, __LINE__, outcome, words, true)
#define REQUIRE_NOT_SAID(outcome, words) require_said(__FILE__, __LINE__, outcome, words, false)
void require_said(const char *file, int line, const struct outcome *outcome, const char *words,
                  bool wanted);

// In a child, the work dies of that signal, and the report has each of the phrases.
#define REQUIRE_CRASH(work, argument, number, ...)                                  \
    require_crash(__FILE__, __LINE__, outcome_of(work, (void *)(argument)), number, \
                  (const char *[]){__VA_ARGS__, NULL})
void require_crash(const char *file, int line, const struct outcome *outcome, int number,
                   const char *const *phrases);

void set_handler(int number, void (*handler)(int, siginfo_t *, void *), int flags);
bool is_blocked(int number);
void change_mask(int how, int number);
