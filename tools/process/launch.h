// Runs a program as the shell would have, with only its environment changed.
#pragma once

#include "process/witness.h"

#include <glib.h>

struct launched {
	pid_t pid;
	int status; // its exit status, or 128 + the signal that killed it
	struct witness witness;
};

// Waits for the program, passing signals on to it. Fails if it cannot be started. Otherwise the
// caller stops the witness, which until then calls on_killed if this process dies.
bool launch(char **arguments, char **environment, struct orphan_handler on_killed,
            struct launched *launched, GError **error);
