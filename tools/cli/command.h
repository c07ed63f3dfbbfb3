// A command is one file that defines a struct command, declared here and listed in main.c.
#pragma once

#include "cli/options.h"

// Only main prints errors: a command that sets the error returns EXIT_ERROR.
enum {
	EXIT_OVER_BUDGET = 1,
	EXIT_ERROR = 2
};

struct command {
	const char *name;
	const char *arguments; // for the usage line: "FILE TYPE|ROW"
	const char *summary;   // one line
	const char *examples;  // for --help; lines, each indented by two spaces
	int min_arguments;
	int max_arguments;           // -1 for any number
	unsigned shared_options;     // enum shared_option
	const GOptionEntry *entries; // its own, or NULL; take text as G_OPTION_ARG_FILENAME
	int (*run)(const struct options *options, GError **error);
};

extern const struct command run_command;
extern const struct command report_command;
extern const struct command show_command;
extern const struct command explain_command;
extern const struct command diff_command;
extern const struct command check_command;
extern const struct command top_command;
extern const struct command merge_command;
extern const struct command agent_path_command;
