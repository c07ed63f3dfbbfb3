// Why the agent cannot be preloaded into a program, read from its file.
#pragma once

enum preload_problem {
	PRELOAD_NONE,
	PRELOAD_STATIC,
	PRELOAD_PRIVILEGED,
	PRELOAD_FOREIGN,
};

// The program is looked up in PATH. For a script, the answer is its interpreter's.
enum preload_problem preload_check(const char *program);
// The cause, and what to do.
const char *preload_problem_text(enum preload_problem problem);
