#include "advice/advised_table.h"
#include "base/failure.h"
#include "classes/audit.h"
#include "classes/class_files.h"
#include "cli/command.h"
#include "cli/formats.h"
#include "cli/load.h"

#include <stdlib.h>

static char *counts_path;
static char *given_architecture;

static const GOptionEntry entries[] = {
        {"counts", 0, 0, G_OPTION_ARG_FILENAME, &counts_path,
         "The saved output of Apple's heap, for the objects of each class", "FILE"},
        {"arch", 0, 0, G_OPTION_ARG_FILENAME, &given_architecture,
         "The part of a fat file: arm64 (default), arm64e or x86_64", "NAME"},
        {0},
};

static struct profile *audit(const struct options *options, GError **error)
{
	int architecture = given_architecture ? options_choice("--arch", given_architecture,
	                                                       architecture_names, error)
	                                      : 0;
	if (architecture < 0)
		return NULL;
	if (counts_path && options->output && is_same_file(counts_path, options->output)) {
		fail(error, "%s holds the counts; give -o another name", counts_path);
		return NULL;
	}
	g_autoptr(HeapText) counts = counts_path ? heap_text_load(counts_path, error) : NULL;
	if (counts_path && !counts)
		return NULL;
	struct audit_options chosen = {given_architecture ? architecture_names[architecture] : NULL,
	                               counts};
	return audit_files((const char *const *)options->arguments, chosen, error);
}

// The binary, if show would make the same of it.
static const char *path_to_show(const struct options *options)
{
	bool is_all = options->argument_count == 1 && !counts_path && !given_architecture;
	return is_all && class_files_format(options->arguments[0]) ? options->arguments[0] : NULL;
}

static int list_classes(const struct options *options, GError **error)
{
	struct options printing = *options;
	const char *capture = NULL;
	if (options->output && g_str_has_suffix(options->output, ".slack"))
		capture = g_steal_pointer(&printing.output);
	const struct format *format = format_choose(&printing, error);
	g_autoptr(Profile) profile = format ? audit(options, error) : NULL;
	if (!profile || (capture && !save_profile(profile, capture, error)))
		return EXIT_ERROR;
	g_autoptr(Table) table = advised_table_build(profile, &options->query, error);
	struct report report = {.table = table,
	                        .capture = capture ?: path_to_show(options),
	                        .top = options->top,
	                        .weight = options->weight};
	return table && format_write(format, &report, &printing, error) ? EXIT_SUCCESS : EXIT_ERROR;
}

const struct command classes_command = {
        .name = "classes",
        .arguments = "FILE...",
        .summary = "Audit the Objective-C classes of Mach-O or ELF files, without running them",
        .examples = "  heapslack classes Shop.app\n"
                    "  heapslack classes Shop.app --counts heap.txt      bytes for the whole app\n"
                    "  heapslack classes Shop Model.framework -o shop.slack     for show, diff "
                    "and check\n",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared_options = OPTION_BLOCKS | OPTION_BY | OPTION_TOP | OPTION_FORMAT | OPTION_OUTPUT,
        .entries = entries,
        .run = list_classes,
};
