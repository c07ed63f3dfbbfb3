// Reads a command's arguments: its own options, and those that several commands take.
#pragma once

#include "analysis/flame.h"
#include "resolve/resolver.h"

enum shared_option {
	OPTION_BLOCKS = 1 << 0,  // --allocator --filter
	OPTION_RUN = 1 << 1,     // --view --process --fold --no-fold, which need a recorded run
	OPTION_BY = 1 << 2,      // --by --sort
	OPTION_TOP = 1 << 3,     // --top
	OPTION_FORMAT = 1 << 4,  // --format
	OPTION_WEIGHT = 1 << 5,  // --weight
	OPTION_OUTPUT = 1 << 6,  // -o
	OPTION_SYMBOLS = 1 << 7, // --sysroot --debug-dir --debuginfod
	OPTIONS_QUERY = OPTION_BLOCKS | OPTION_RUN | OPTION_BY,
	OPTIONS_REPORT = (1 << 8) - 1,
	OPTIONS_END_AT_ARGUMENT = 1 << 8, // what follows the first argument is not ours
};

struct options {
	struct query query;
	struct locate_options symbols;
	bool view_given;
	enum weight weight;
	size_t top;         // 0 when not given
	const char *format; // in lower case; NULL when not given
	const char *output; // NULL when not given
	char **arguments;   // ends with NULL
	int argument_count;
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

// argv[0] is the command's name. Prints the help and exits on --help. What the options point to
// lives as long as the process.
bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   GError **error);

// The index in names (which ends with NULL) of an option's value, in any case; or -1.
int options_choice(const char *option, const char *value, const char *const *names, GError **error);
// The allocator model that the value names; or NULL.
const struct allocator_model *options_model(const char *option, const char *value, GError **error);
