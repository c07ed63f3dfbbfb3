#include "advice/advised_table.h"
#include "analysis/breakdown.h"
#include "analysis/type_lookup.h"
#include "base/failure.h"
#include "cli/command.h"
#include "cli/load.h"
#include "report/show_json.h"
#include "report/show_text.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const format_names[] = {"text", "json", NULL};
static char *given_format;
static char *given_type;

static const GOptionEntry entries[] = {
        {"type", 0, 0, G_OPTION_ARG_FILENAME, &given_type,
         "Take the row's blocks to have this type", "NAME"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &given_format, "text (default) or json", "FORMAT"},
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

static const struct type *heaviest_type(const struct table *table, const struct row *row)
{
	struct portions typings = breakdown_portions(table, row, PORTION_TYPING);
	const struct typing *typing = typings.count ? typings.heaviest[0].example->typing : NULL;
	return typing ? typing->type : NULL;
}

static bool show_row(struct profile *profile, const struct options *options, guint64 number,
                     bool as_json, GError **error)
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
	if (as_json)
		return show_json_print(stdout, table, &row, heaviest_type(table, &row), error);
	show_print_row(stdout, table, &row);
	return true;
}

// Of several types of one name, the one with the most bytes.
static bool print_type_json(const struct table *table, const GPtrArray *types, GError **error)
{
	const struct type *heaviest = types->pdata[0];
	int64_t most_bytes = 0;
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	for (guint i = 0; i < types->len; i++) {
		struct row row = type_lookup_row(table, types->pdata[i], shares);
		if (row.figures.footprint_bytes > most_bytes) {
			most_bytes = row.figures.footprint_bytes;
			heaviest = types->pdata[i];
		}
		g_array_set_size(shares, 0);
	}
	struct row row = type_lookup_row(table, heaviest, shares);
	return show_json_print(stdout, table, &row, heaviest, error);
}

static bool show_type(const struct profile *profile, const struct options *options,
                      const char *name, bool as_json, GError **error)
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
	if (as_json)
		return print_type_json(table, types, error);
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
	int format = options_choice("--format", given_format ?: "text", format_names, error);
	if (format < 0)
		return EXIT_ERROR;
	bool as_json = g_str_equal(format_names[format], "json");
	g_autoptr(Profile) profile = load_profile(options, options->arguments[0], error);
	if (!profile)
		return EXIT_ERROR;
	// "struct rec" needs no quotes.
	g_autofree char *subject = g_strstrip(g_strjoinv(" ", options->arguments + 1));
	guint64 number = 0;
	bool is_row = g_ascii_string_to_unsigned(subject + (*subject == '#'), 10, 0, G_MAXUINT64,
	                                         &number, NULL);
	bool done = is_row ? show_row(profile, options, number, as_json, error)
	                   : show_type(profile, options, subject, as_json, error);
	return done ? EXIT_SUCCESS : EXIT_ERROR;
}

const struct command show_command = {
        .name = "show",
        .arguments = "FILE TYPE|ROW",
        .summary = "Show the layout, sizes, stacks and advice of one type, class or report row",
        .examples = "  heapslack show shop.slack 1\n"
                    "  heapslack show shop.slack rec --allocator jemalloc\n"
                    "  heapslack show shop.slack 3 --type buffer\n"
                    "  heapslack show shop.slack rec --format json\n",
        .min_arguments = 2,
        .max_arguments = -1,
        .shared_options = OPTIONS_QUERY | OPTION_SYMBOLS,
        .entries = entries,
        .run = run,
};
