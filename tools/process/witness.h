// Nothing in a signal says whether it was sent to one process or to its whole group. A witness is
// an idle process in the group: a signal that it got too was the group's.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid; // not positive if it could not start; it then sees nothing
	int channel;
};

// What the witness does if its parent dies without having stopped it.
struct orphan_handler {
	void (*call)(void *context);
	void *context;
};

// It ends with its parent at the latest.
struct witness witness_start(struct orphan_handler on_orphaned);
// True once for each delivery.
bool witness_saw(struct witness witness, int signal_number);
void witness_stop(struct witness witness);
