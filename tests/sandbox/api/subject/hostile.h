// A library that acts as if it had been taken over. It aims only at what a test hands to it.
#ifndef SUBJECT_HOSTILE_H
#define SUBJECT_HOSTILE_H

#include <stdint.h>

char *pointer_to(uint64_t address);
uint64_t same_number(uint64_t number);
void write_to(uint64_t address, int value);
void fill_from(char *start, uint64_t bytes);

void call_neighbour_of(int (*function)(int), int distance);
void call_forever(int (*function)(int));
void jump_out(void);
void wait_for_jump(void (*function)(void));

void loop_forever(void);
void fill_forever(void);
int recurse_forever(int depth);
void allocate_forever(void);
int divide(int left, int right);
void complain_and_abort(void);
void exit_with(int status);

// Each gives whether it succeeded.
int read_file(const char *path);
int create_file(const char *path);
int read_variable(const char *name);
int write_descriptor(int descriptor);
int connect_to(const char *socket_path);
int signal_process(int process);
int start_process(void);
int map_memory(void);

// Only a process has these to tamper with.
int own_process(void);
void cut_lifeline(void);
void answer_and_keep_changing(uint32_t *value, uint32_t one, uint32_t other);
void forge_message(uint32_t message, uint32_t number);
// Gives a pointer outside the shared memory, and answers each later request with one byte.
char *answer_from_now_on(int milliseconds, int calls_back);
int queue_signals(void);
void scribble_on_mailbox(uint32_t seed);

#endif
