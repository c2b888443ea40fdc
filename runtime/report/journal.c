#include "report/journal.h"

#include "os/pages.h"
#include "os/task.h"
#include "report/delivery.h"
#include "report/workspace.h"
#include "stack/symbols.h"

#include <string.h>
#include <sys/auxv.h>

enum { REPORT_BYTES = WORKSPACE_BYTES / 2, SYSLOG_HEADER_BYTES = 64 };

// Only the workspace's holder changes these.
static struct record {
    const struct bug *bug;
    struct report report;
} *records;
static size_t record_count;

static void write_in_full(const struct report *report) {
    char buffer[REPORT_BYTES];
    deliver(report, DETAIL_FULL, buffer, sizeof buffer);
}

static SLOW_PATH void write_briefly(const struct report *report) {
    char buffer[SYSLOG_HEADER_BYTES + BRIEF_BYTES];
    deliver(report, DETAIL_BRIEF, buffer, sizeof buffer);
}

static uint64_t total_in(const struct report *report) {
    return max_size(report->count, report->untracked);
}

static void keep(const struct record *record) {
    if (records == NULL) {
        records = pages_map_hidden(round_up(COUNT_OF(bugs) * sizeof *records, page_size));
    }
    if (records == NULL) {
        return;
    }
    size_t index = 0;
    while (index < record_count && records[index].bug != record->bug) {
        index++;
    }
    records[index] = *record;
    records[index].report.violation.fault = NULL;
    POKE(record_count, max_size(record_count, index + 1));
}

struct request {
    const struct report *report;
    const struct bug *bug;
};

static void write_and_keep(void *context) {
    const struct request *request = context;
    keep(&(struct record){request->bug, *request->report});
    write_in_full(request->report);
    symbols_release();
}

// Whoever starts a setuid program reads its standard error, and must not learn from a report where
// its memory is or what that holds. The kernel denies them a core dump for the same reason.
static void withhold_addresses(struct report *report) {
    for (char *at = report->sentence; (at = strstr(at, "0x")) != NULL;) {
        at += 2;
        size_t digits = strspn(at, "0123456789abcdef");
        if (digits != 0) {
            *at = '?';
            memmove(at + 1, at + digits, strlen(at + digits) + 1);
        }
    }
    report->violation.fault = NULL;
    report->withholds_addresses = true;
}

void journal_write(struct report *report, const struct bug *bug) {
    struct text sentence = text_in(report->sentence, sizeof report->sentence);
    add_sentence(&sentence, &report->violation);
    report->withholds_addresses = false;
    if (getauxval(AT_SECURE)) {
        withhold_addresses(report);
    }
    report->thread = task_thread_id();
    if (!workspace_run(write_and_keep, &(struct request){report, bug})) {
        write_briefly(report);
    }
}

bool journal_write_test(void) {
    write_briefly(&(struct report){
        .violation = {.mistake = NO_MISTAKE},
        .action = MOAT_CONTINUED,
        .count = 1,
        .thread = task_thread_id(),
        .sentence = "this is only a test, asked for with moat ctl test-report; nothing is wrong",
    });
    return delivery_is_wanted();
}

static void write_counts(void *unused) {
    (void)unused;
    for (struct record *record = records; record < records + record_count; record++) {
        uint64_t total = PEEK(record->bug->count);
        if (total > total_in(&record->report)) {
            *(record->bug == UNTRACKED_BUGS ? &record->report.untracked : &record->report.count) =
                total;
            write_in_full(&record->report);
        }
    }
    symbols_release();
}

void journal_flush(void) {
    if (PEEK(record_count) != 0 && delivery_is_wanted() && !task_is_borrowing()) {
        workspace_run(write_counts, NULL);
    }
}

void journal_forget(void) {
    record_count = 0;
}

bool journal_starts_at(uintptr_t address) {
    return address == (uintptr_t)records;
}
