// A command is one file that defines a struct command, declared here and listed in main.c.
#pragma once

#include "cli/options.h"

// Only main prints errors: a command that sets the error returns EXIT_ERROR.
enum {
	EXIT_OVER_BUDGET = 1,
	EXIT_ERROR = 2
};

extern const struct command run_command;
extern const struct command report_command;
extern const struct command show_command;
extern const struct command explain_command;
extern const struct command diff_command;
extern const struct command check_command;
extern const struct command top_command;
extern const struct command snapshot_command;
extern const struct command classes_command;
extern const struct command merge_command;
extern const struct command agent_path_command;
