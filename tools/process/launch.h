// Runs a program as the shell would have, with only its environment changed.
#pragma once

#include "process/witness.h"

#include <glib.h>

struct launched {
	pid_t pid;
	int status; // its exit status, or 128 + the signal that killed it
	struct witness witness;
};

struct launch_handlers {
	void (*on_started)(void *context); // after the last fork, so it may start threads
	void (*on_killed)(void *context);
	void *context;
};

// Waits for the program, passing signals on to it. Fails if it cannot be started. Otherwise the
// caller stops the witness, which until then calls on_killed if this process dies.
bool launch(char **arguments, char **environment, struct launch_handlers handlers,
            struct launched *launched, GError **error);
