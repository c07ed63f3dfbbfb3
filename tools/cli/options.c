#include "cli/options.h"

#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "base/failure.h"
#include "common/allocator_model.h"

// Read as file names, which GLib passes on without converting from the locale.
static struct {
	char *by, *sort, *view, *allocator, *process, *filter, *top, *format, *weight, *output,
	        *sysroot;
	char **fold, **debug_folders;
	gboolean no_fold, debuginfod;
} given;

#define TEXT(name, variable, placeholder, help) \
	{ \
		name, 0, 0, G_OPTION_ARG_FILENAME, &given.variable, help, placeholder \
	}

static const struct {
	enum shared_option set;
	GOptionEntry entry;
} shared_entries[] = {
        {OPTION_BY,
         TEXT("by", by, "KEY", "site (default), type, class, size, module, stack, owner, mapping")},
        {OPTION_BY,
         TEXT("sort", sort, "KEY", "Rank rows by saving, footprint, waste, resident or growth")},
        {OPTION_RUN, TEXT("view", view, "VIEW",
                          "Blocks live at the peak (default), at exit or now, or the total")},
        {OPTION_BLOCKS, TEXT("allocator", allocator, "NAME",
                             "Model another allocator, such as jemalloc or apple-ios")},
        {OPTION_RUN,
         TEXT("process", process, "PID|NAME|all", "Processes to cover (default: the largest)")},
        {OPTION_BLOCKS,
         TEXT("filter", filter, "TEXT", "Keep blocks with TEXT in their type or stack")},
        {OPTION_RUN,
         {"fold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.fold,
          "Treat this function as a wrapper too; may be repeated", "NAME"}},
        {OPTION_RUN,
         {"no-fold", 0, 0, G_OPTION_ARG_NONE, &given.no_fold, "Show the allocator's direct callers",
          NULL}},
        {OPTION_TOP, TEXT("top", top, "N", "Show the first N rows")},
        {OPTION_FORMAT, TEXT("format", format, "FORMAT", "The output's format (default: text)")},
        {OPTION_WEIGHT,
         TEXT("weight", weight, "FIGURE",
              "Of folded stacks: footprint (default), waste, slack, slack16, blocks")},
        {OPTION_OUTPUT,
         {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output, "Write to this file", "FILE"}},
        {OPTION_SYMBOLS, TEXT("sysroot", sysroot, "DIR", "Find the capture's binaries under DIR")},
        {OPTION_SYMBOLS,
         {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.debug_folders,
          "Search DIR for debug files; may be repeated", "DIR"}},
        {OPTION_SYMBOLS,
         {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &given.debuginfod,
          "Fetch missing debug files from DEBUGINFOD_URLS", NULL}},
};

int options_choice(const char *option, const char *value, const char *const *names, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(value));
	for (int i = 0; names[i]; i++)
		if (g_ascii_strcasecmp(word, names[i]) == 0)
			return i;
	g_autofree char *list = g_strjoinv(", ", (char **)names);
	fail(error, "%s: '%s' is not known; use one of %s", option, value, list);
	return -1;
}

const struct allocator_model *options_model(const char *option, const char *value, GError **error)
{
	const char *names[ALLOCATOR_MODEL_COUNT + 1] = {0};
	for (int i = 0; i < ALLOCATOR_MODEL_COUNT; i++)
		names[i] = allocator_models[i].name;
	int model = options_choice(option, value, names, error);
	return model < 0 ? NULL : &allocator_models[model];
}

static int read_grouping(GError **error)
{
	const char *names[GROUPING_COUNT + 1] = {0};
	for (int i = 0; i < GROUPING_COUNT; i++)
		names[i] = groupings[i].name;
	return given.by ? options_choice("--by", given.by, names, error) : BY_SITE;
}

static const struct sort_key *read_sort_key(GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (const struct sort_key *key = sort_keys; key->name; key++)
		g_ptr_array_add(names, (char *)key->name);
	g_ptr_array_add(names, NULL);
	int key = options_choice("--sort", given.sort, (const char **)names->pdata, error);
	return key < 0 ? NULL : &sort_keys[key];
}

static bool read_query(struct query *query, GError **error)
{
	int by = read_grouping(error);
	if (by < 0)
		return false;
	int view = given.view ? options_choice("--view", given.view, view_names, error) : VIEW_PEAK;
	if (view < 0)
		return false;
	*query = (struct query){
	        .by = by,
	        .view = view == VIEW_COUNT ? VIEW_EXIT : view,
	        .is_now = view == VIEW_COUNT,
	        .process = given.process ? g_strstrip(given.process) : NULL,
	        .filter = given.filter,
	        .fold = given.fold,
	        .no_fold = given.no_fold,
	};
	if (given.sort && !(query->sort = read_sort_key(error)))
		return false;
	if (given.allocator && by == BY_MAPPING)
		return fail(error, "--allocator: mappings do not depend on it; leave it out");
	if (given.allocator)
		query->model = options_model("--allocator", given.allocator, error);
	return !given.allocator || query->model;
}

static bool check_folder(const char *option, const char *path, GError **error)
{
	return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       fail(error, "%s: %s is not a folder", option, path);
}

static bool read_symbol_options(struct locate_options *symbols, GError **error)
{
	symbols->sysroot = given.sysroot;
	symbols->debug_folders = given.debug_folders;
	symbols->debuginfod = given.debuginfod;
	for (char **folder = given.debug_folders; folder && *folder; folder++)
		if (!check_folder("--debug-dir", *folder, error))
			return false;
	return check_folder("--sysroot", given.sysroot, error);
}

static bool read_output_options(struct options *options, GError **error)
{
	guint64 top = 0;
	if (given.top &&
	    !g_ascii_string_to_unsigned(g_strstrip(given.top), 10, 1, G_MAXSIZE, &top, NULL))
		return fail(error, "--top: '%s' is not a number of rows; give 1 or more",
		            given.top);
	if (given.output && !*given.output)
		return fail(error, "-o: the name is empty; give a file name");
	options->top = top;
	for (char *letter = given.format; letter && *letter; letter++)
		*letter = g_ascii_tolower(*letter);
	options->format = given.format;
	options->output = given.output;
	options->view_given = given.view != NULL;
	int weight = given.weight ? options_choice("--weight", given.weight, weight_names, error)
	                          : WEIGHT_FOOTPRINT;
	options->weight = weight;
	return weight >= 0;
}

static bool parse_entries(const struct command *command, int *argc, char ***argv, GError **error)
{
	g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, examples);
	g_option_context_set_strict_posix(context,
	                                  (command->shared_options & OPTIONS_END_AT_ARGUMENT) != 0);
	if (command->entries)
		g_option_context_add_main_entries(context, command->entries, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(shared_entries); i++) {
		GOptionEntry entries[] = {shared_entries[i].entry, {0}};
		if (command->shared_options & shared_entries[i].set)
			g_option_context_add_main_entries(context, entries, NULL);
	}
	g_autoptr(GError) cause = NULL;
	return g_option_context_parse(context, argc, argv, &cause) ||
	       fail(error, "%s; see heapslack %s --help", cause->message, command->name);
}

bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   GError **error)
{
	g_autofree char *title = g_strconcat("heapslack ", command->name, NULL);
	g_set_prgname(title);
	if (!parse_entries(command, &argc, &argv, error))
		return false;
	// GLib leaves the separator in place when an argument after it starts with a dash.
	int first = argc > 1 && g_str_equal(argv[1], "--") ? 2 : 1;
	argv[argc] = NULL;
	*options = (struct options){.arguments = argv + first, .argument_count = argc - first};
	if (options->argument_count < command->min_arguments)
		return fail(error, "%s needs %s; see %s --help", command->name, command->arguments,
		            title);
	if (command->max_arguments >= 0 && options->argument_count > command->max_arguments)
		return fail(error, "%s does not take '%s'; see %s --help", command->name,
		            options->arguments[command->max_arguments], title);
	return read_query(&options->query, error) && read_output_options(options, error) &&
	       read_symbol_options(&options->symbols, error);
}
