// Runs a program as the shell would have, with only its environment changed.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct launched {
	pid_t pid;
	int status; // its exit status, or 128 + the signal that killed it
};

// Waits for the program, passing signals on to it. Fails if it cannot be started.
bool launch(char **arguments, char **environment, struct launched *launched, GError **error);
