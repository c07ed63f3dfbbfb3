// Runs a program as the shell would have, with only its environment changed.
#pragma once

#include "process/witness.h"

#include <glib.h>
#include <stdint.h>

struct launched {
	const char *program;
	pid_t pid;
	pid_t parent_pid;
	int status; // its exit status, or 128 + the signal that killed it
	uint32_t signal;
	char last_name[16];     // as the kernel had it at the end
	uint64_t max_rss_bytes; // the largest of its own and of the children that it waited for
	uint64_t children_page_faults; // of those children, and of theirs
	struct witness witness;
};

struct launch_handlers {
	void (*on_started)(void *context); // after the last fork, so it may start threads
	void (*on_killed)(void *context);
	void (*on_ending)(void *context); // before a signal that may end the program is passed on
	void *context;
};

// Waits for the program, passing signals on to it. Fails if it cannot be started. Otherwise the
// caller stops the witness, which until then calls on_killed if this process dies.
bool launch(char **arguments, char **environment, struct launch_handlers handlers,
            struct launched *launched, GError **error);
