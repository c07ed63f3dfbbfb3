// Reads the heaps of a run's processes: when an agent rings the doorbell at a peak or at exit, and
// when a process has grown and then lies quiet.
#pragma once

#include "heap/results.h"
#include "process/poller.h"

struct reader;

// For the agents that will write their captures into the folder; NULL if it cannot be written.
struct reader *reader_new(const char *folder, bool keeps_examples);
// Serves them on threads of its own, which inherit the caller's signal mask. Each pause gets a
// poll.
void reader_start(struct reader *reader, struct poller *poller);
// For when a signal is about to end the processes. Takes at most a second.
void reader_read_now(struct reader *reader);
// On the thread that made it. Frees the reader, and returns its struct process_heaps.
GPtrArray *reader_stop(struct reader *reader);
