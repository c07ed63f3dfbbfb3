#include "advice/advised_table.h"
#include "analysis/type_lookup.h"
#include "base/failure.h"
#include "cli/command.h"
#include "cli/load.h"
#include "report/show_text.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

static char *given_type;

static const GOptionEntry entries[] = {
        {"type", 0, 0, G_OPTION_ARG_FILENAME, &given_type,
         "Take the row's blocks to have this type", "NAME"},
        {0},
};

static bool give_type(struct profile *profile, const struct table *table, struct row *row,
                      GError **error)
{
	g_autoptr(GPtrArray) types = type_lookup(profile, given_type, error);
	if (!types)
		return false;
	for (guint i = 0; i < types->len; i++)
		if (type_lookup_assign(profile, table, row, types->pdata[i]))
			return true;
	const struct type *type = types->pdata[0];
	return fail(error,
	            "--type: %s is %" PRIu64 " bytes, which fits none of this row's blocks; "
	            "show the row without --type for candidates",
	            type->name, type->size);
}

static bool show_row(struct profile *profile, const struct options *options, guint64 number,
                     GError **error)
{
	g_autoptr(Table) table = advised_table_build(profile, &options->query, error);
	if (!table)
		return false;
	if (number < 1 || number > table->rows->len)
		return fail(error,
		            "there is no row %" G_GUINT64_FORMAT
		            ": the report has %u, counted from 1; "
		            "give show the same options as report",
		            number, table->rows->len);
	struct row row = g_array_index(table->rows, struct row, number - 1);
	if (given_type && !give_type(profile, table, &row, error))
		return false;
	terminal_clear_progress();
	show_print_row(stdout, table, &row);
	return true;
}

static bool show_type(const struct profile *profile, const struct options *options,
                      const char *name, GError **error)
{
	if (given_type)
		return fail(error, "--type names the type of a row; give a row's number, not '%s'",
		            name);
	g_autoptr(GPtrArray) types = type_lookup(profile, name, error);
	struct query query = options->query;
	query.by = BY_TYPE;
	g_autoptr(Table) table = types ? advised_table_build(profile, &query, error) : NULL;
	if (!table)
		return false;
	terminal_clear_progress();
	// Source files and programs may each have their own type of one name.
	guint shown = 0;
	for (guint i = 0; i < types->len; i++) {
		g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
		struct row row = type_lookup_row(table, types->pdata[i], shares);
		if (row.figures.blocks == 0)
			continue;
		if (shown++)
			putchar('\n');
		show_print_row(stdout, table, &row);
	}
	if (!shown)
		show_print_type(stdout, table, types->pdata[0]);
	show_print_holders(stdout, table, types->pdata[0]);
	return true;
}

static int run(const struct options *options, GError **error)
{
	g_autoptr(Profile) profile = load_profile(options, options->arguments[0], error);
	if (!profile)
		return EXIT_ERROR;
	// "struct rec" needs no quotes.
	g_autofree char *subject = g_strstrip(g_strjoinv(" ", options->arguments + 1));
	guint64 number = 0;
	bool is_row = g_ascii_string_to_unsigned(subject + (*subject == '#'), 10, 0, G_MAXUINT64,
	                                         &number, NULL);
	bool done = is_row ? show_row(profile, options, number, error)
	                   : show_type(profile, options, subject, error);
	return done ? EXIT_SUCCESS : EXIT_ERROR;
}

const struct command show_command = {
        .name = "show",
        .arguments = "FILE TYPE|ROW",
        .summary = "Show the layout, sizes, stacks and advice of one type, class or report row",
        .examples = "  heapslack show shop.slack 1\n"
                    "  heapslack show shop.slack rec --allocator jemalloc\n"
                    "  heapslack show shop.slack 3 --type buffer\n",
        .min_arguments = 2,
        .max_arguments = -1,
        .shared_options = OPTION_QUERY | OPTION_BY | OPTION_SYMBOLS,
        .entries = entries,
        .run = run,
};
