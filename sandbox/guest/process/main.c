// The child answers requests until its host ends it.
#include "child.h"
#include "serve.h"
#include "turns.h"

#include <setjmp.h>
#include <ucontext.h>

struct open_request {
    jmp_buf unwound;
    uint32_t depth;
};

static struct open_request *innermost;
static struct waiter waiter;

static void send_and_wait(enum message message, uint32_t number) {
    moat_mailbox->message = message;
    moat_mailbox->number = number;
    pass_turn(moat_mailbox, TURN_OF_HOST);
    if (!spin_for_turn(moat_mailbox, TURN_OF_CHILD, &waiter)) {
        while (!sleep_for_turn(moat_mailbox, TURN_OF_CHILD, NULL)) {
        }
    }
}

static uint64_t carry_out(uint32_t request, const uint64_t *words) {
    if (request == MOAT_COPY) {
        return moat_copy_static((char *)words[0], (const char *)words[1], words[2]);
    }
    return serve(request, words);
}

static void answer_request(void) {
    struct open_request *const outer = innermost;
    struct open_request request;
    request.depth = outer == NULL ? 0 : outer->depth + 1;
    innermost = &request;
    if (_setjmp(request.unwound) == 0) {
        const uint64_t result = carry_out(moat_mailbox->number, moat_mailbox->words);
        moat_mailbox->words[0] = result;
    }
    innermost = outer;
    send_and_wait(MESSAGE_RESULT, request.depth);
}

uint64_t MOAT_NAMED(call_host)(uint32_t callback, const uint64_t *words, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        moat_mailbox->words[index] = words[index];
    }
    send_and_wait(MESSAGE_CALLBACK, callback);
    while (moat_mailbox->message == MESSAGE_REQUEST) {
        answer_request();
    }
    if (moat_mailbox->message == MESSAGE_UNWIND) {
        _longjmp(innermost->unwound, 1);
    }
    return moat_mailbox->words[0];
}

static void serve_host(void) {
    waiter.way = (enum way_of_waiting)moat_mailbox->waiting;
    moat_mailbox->words[0] = (uintptr_t)moat_mailbox;
    moat_mailbox->words[1] = MOAT_BINDINGS_VERSION;
    send_and_wait(MESSAGE_READY, 0);
    for (;;) {
        answer_request();
    }
}

// On a shared stack, the host can reach the locals that the library hands to a callback.
int main(void) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack =
        (stack_t){.ss_sp = (char *)moat_mailbox + STACK_START, .ss_size = STACK_BYTES};
    makecontext(&context, serve_host, 0);
    setcontext(&context);
    moat_refuse_to_start("move to the shared stack");
}
