// Why the agent cannot be preloaded into a program, read from its file.
#pragma once

// Put before a path in LD_PRELOAD, this hides it from musl, which does not expand $LIB. It is for
// programs whose launches the agent cannot see.
#define PRELOAD_GLIBC_ONLY "/usr/$LIB/../../.."

enum preload_problem {
	PRELOAD_NONE,
	PRELOAD_STATIC,
	PRELOAD_PRIVILEGED,
	PRELOAD_FOREIGN,
	PRELOAD_GO, // it loads the agent, but starts children by raw system calls
};

// The program is looked up in PATH. For a script, the answer is its interpreter's.
enum preload_problem preload_check(const char *program);
// The cause, and what to do.
const char *preload_problem_text(enum preload_problem problem);
