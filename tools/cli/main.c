#include "base/failure.h"
#include "cli/command.h"
#include "report/terminal.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

static const struct command *const commands[] = {
        &run_command,     &report_command, &show_command,       &explain_command,
        &diff_command,    &check_command,  &top_command,        &snapshot_command,
        &classes_command, &merge_command,  &agent_path_command, NULL,
};

static void print_help(void)
{
	puts("Usage:\n  heapslack COMMAND [OPTION...]\n\n"
	     "A heap profiler for the bytes that a program pays for and never uses.\n\nCommands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-11s %s\n", (*command)->name, (*command)->summary);
	puts("\nExamples:\n"
	     "  heapslack run -o shop.slack ./shop\n"
	     "  heapslack report shop.slack --by type\n"
	     "  heapslack show shop.slack 1\n\n"
	     "heapslack COMMAND --help lists a command's options; --version prints the version.");
}

static int run_named(int argc, char **argv, GError **error)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (!g_str_equal((*command)->name, argv[0]))
			continue;
		struct options options;
		if (!options_parse(&options, *command, argc, argv, error))
			return EXIT_ERROR;
		terminal_show_progress();
		return (*command)->run(&options, error);
	}
	fail(error, "'%s' is not a command; see heapslack --help", argv[0]);
	return EXIT_ERROR;
}

static int dispatch(int argc, char **argv, GError **error)
{
	static const char *const help_words[] = {"help", "--help", "-h", NULL};
	static const char *const version_words[] = {"version", "--version", "-V", NULL};
	if (argc < 2) {
		fail(error, "no command given; try heapslack run PROGRAM, or heapslack --help");
		return EXIT_ERROR;
	}
	if (g_strv_contains(version_words, argv[1])) {
		puts("heapslack " PACKAGE_VERSION);
	} else if (!g_strv_contains(help_words, argv[1])) {
		return run_named(argc - 1, argv + 1, error);
	} else if (argc > 2) {
		return run_named(2, (char *[]){argv[2], "--help", NULL}, error);
	} else {
		print_help();
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	// Numbers keep the C locale's form, which scripts read.
	(void)setlocale(LC_CTYPE, "");
	g_autoptr(GError) error = NULL;
	int status = dispatch(argc, argv, &error);
	terminal_clear_progress();
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		fail(&error, "cannot write the output: %s", g_strerror(errno));
	if (!error)
		return status;
	terminal_say("%s", error->message);
	return EXIT_ERROR;
}
