#include "inspect/control_answers.h"

#include "heap/verify.h"
#include "inspect/control_threads.h"
#include "inspect/scan.h"
#include "inspect/snapshot.h"
#include "inspect/statistics_json.h"
#include "options/show.h"
#include "os/output.h"
#include "report/journal.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// JSON takes up to six bytes for one, and only `suppress` can be long.
enum { ANSWER_BYTES = 6 * OPTION_VALUE_BYTES };

struct exchange {
    const struct control_request *request;
    const struct control_hooks *hooks;
    struct text answer;
    enum outcome outcome;
};

static void add_options(struct text *answer, struct options options) {
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        char buffer[OPTION_VALUE_BYTES];
        struct text value = text_in(buffer, sizeof buffer);
        option_add_value(&value, option, options.value[option]);
        text_add(answer, option == 0 ? "[[\"" : ",[\"");
        text_add(answer, option_text_at(option)->key);
        text_add(answer, "\",");
        text_add_json(answer, buffer, sizeof buffer);
        text_add(answer, "]");
    }
    text_add(answer, "]");
}

static void add_problem(const char *problem, void *answer) {
    text_add(answer, problem);
    text_add(answer, "\n");
}

static void add_truth(struct text *answer, bool truth) {
    text_add(answer, truth ? "true" : "false");
}

static void run_errand(void *argument) {
    struct exchange *exchange = argument;
    struct text *answer = &exchange->answer;
    switch (exchange->request->kind) {
    case REQUEST_SET:
        if (!exchange->hooks->set_options(exchange->request->argument, add_problem, answer)) {
            exchange->outcome = OUTCOME_REJECTED;
        }
        break;
    case REQUEST_TRIM:
        add_truth(answer, exchange->hooks->trim(0) != 0);
        break;
    case REQUEST_VERIFY:
        text_add_number(answer, heap_verify(CALL("moat_verify")));
        break;
    case REQUEST_TEST_REPORT:
        add_truth(answer, journal_write_test());
        break;
    default:
        add_options(answer, exchange->hooks->get_options());
    }
}

static const char *reason_for(int error) {
    return error == EFBIG ? "the reply is longer than its ulimit -f allows"
                          : strerrordesc_np(error) ?: "unknown error";
}

static enum outcome fail(int body, const char *reason) {
    syscall(SYS_ftruncate, body, 0);
    syscall(SYS_pwrite64, body, reason, strlen(reason), 0);
    return OUTCOME_FAILED;
}

static SLOW_PATH enum outcome answer_by_errand(const struct control_request *request,
                                               const struct control_hooks *hooks, int body) {
    char buffer[ANSWER_BYTES];
    struct exchange exchange = {request, hooks, text_in(buffer, sizeof buffer), OUTCOME_DONE};
    control_run_errand(run_errand, &exchange);
    int error = output_write(body, buffer, exchange.answer.length);
    return error == 0 ? exchange.outcome : fail(body, reason_for(error));
}

enum outcome control_answer(const struct control_request *request,
                            const struct control_hooks *hooks, int body) {
    int error = 0;
    if (request->kind == REQUEST_STATISTICS) {
        error = statistics_write(body);
    } else if (request->kind == REQUEST_SNAPSHOT) {
        error = snapshot_write(body, (enum scope)request->argument[0], STACK_FLOOR());
        if (error != 0 && error != EFBIG && error != ENOSPC) {
            return fail(body, scan_problem(error));
        }
    } else {
        return answer_by_errand(request, hooks, body);
    }
    return error == 0 ? OUTCOME_DONE : fail(body, reason_for(error));
}
