// A deliberately buggy server: one session is closed twice.
//
// glibc puts the block on a free list twice, and later gives it to two users at once. Moat reports
// the second free and ignores it.
#include <stdio.h>
#include <stdlib.h>

// Enough to fill glibc's per-thread cache, whose own check for a double free covers only the first
// seven blocks of a size.
enum { MORNING_USERS = 10, TIMED_OUT_USER = 7, EVENING_USERS = 11 };

struct session {
    char draft_message[32];
    int user;
};

static struct session *log_in(int user) {
    struct session *session = malloc(sizeof *session);
    if (session == NULL) {
        abort();
    }
    session->user = user;
    return session;
}

static void serve_the_morning(void) {
    struct session *sessions[MORNING_USERS];
    for (int user = 0; user < MORNING_USERS; user++) {
        sessions[user] = log_in(user);
    }
    for (int user = 0; user < MORNING_USERS; user++) {
        free(sessions[user]);
    }
    free(sessions[TIMED_OUT_USER]); // The bug: a late timeout closes a closed session.
}

static int serve_the_evening(void) {
    static struct session *sessions[EVENING_USERS];
    for (int user = 0; user < EVENING_USERS; user++) {
        sessions[user] = log_in(user);
    }
    for (int user = 0; user < EVENING_USERS; user++) {
        if (sessions[user]->user != user) {
            printf("user %d is now logged in as user %d\n", user, sessions[user]->user);
            return EXIT_FAILURE;
        }
    }
    printf("all %d users have a session of their own\n", EVENING_USERS);
    return EXIT_SUCCESS;
}

int main(void) {
    serve_the_morning();
    return serve_the_evening();
}
