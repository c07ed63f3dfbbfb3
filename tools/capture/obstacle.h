// Why the agent cannot be preloaded into a program, read from its file.
#pragma once

enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_STATIC,
	OBSTACLE_PRIVILEGED,
	OBSTACLE_FOREIGN,
};

// The program is looked up in PATH. For a script, the answer is its interpreter's.
enum obstacle obstacle_find(const char *program);
// The cause, and what to do.
const char *obstacle_text(enum obstacle obstacle);
