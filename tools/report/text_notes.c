#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "common/allocator_model.h"
#include "report/advice_text.h"
#include "report/grid.h"
#include "report/safe_text.h"
#include "report/terminal.h"
#include "report/text.h"

#include <string.h>

#define NOTE(out, ...) paragraph_print(out, 0, 2, __VA_ARGS__)

char *text_note(const struct note *note)
{
	static const char *const openings[] = {
	        [NOTE_LOSS] = "INCOMPLETE: ", [NOTE_WARNING] = "Note: ", [NOTE_REMARK] = ""};
	return g_strconcat(openings[note->level], note->text, ".", NULL);
}

static void print_notes(FILE *out, const struct table *table, bool remarks)
{
	for (guint i = 0; i < table->notes->len; i++) {
		const struct note *note = &g_array_index(table->notes, struct note, i);
		g_autofree char *text = text_note(note);
		if ((note->level == NOTE_REMARK) == remarks)
			NOTE(out, "%s", text);
	}
}

void text_print_warnings(FILE *out, const struct table *table)
{
	print_notes(out, table, false);
}

static void append_argument(GString *command, const char *option, const char *value)
{
	if (!value)
		return;
	bool plain = *value &&
	             !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_")];
	g_autofree char *quoted = plain ? g_strdup(value) : g_shell_quote(value);
	g_string_append_printf(command, "%s %s", option, quoted);
}

// With the options that number the rows as here. Never wrapped, so that it can be pasted.
static void print_next(FILE *out, const struct report *report)
{
	const struct query *query = &report->table->query;
	g_autoptr(GString) command = g_string_new("Next: heapslack show");
	append_argument(command, "", report->capture);
	g_string_append(command, " 1");
	append_argument(command, " --by", query->by == BY_SITE ? NULL : groupings[query->by].name);
	append_argument(command, " --view",
	                query->view == VIEW_PEAK ? NULL : query_view_name(query));
	append_argument(command, " --sort", query->sort ? query->sort->name : NULL);
	append_argument(command, " --allocator", query->model ? query->model->name : NULL);
	append_argument(command, " --process", query->process);
	append_argument(command, " --filter", query->filter);
	for (char **name = query->fold; name && *name; name++)
		append_argument(command, " --fold", *name);
	g_autofree char *safe =
	        safe_text(g_string_append(command, query->no_fold ? " --no-fold" : "")->str);
	if (safe_text_width(safe) <= terminal_width(out))
		fprintf(out, "%s\n", safe);
	else
		NOTE(out, "Next: heapslack show FILE 1, with this report's capture and options.");
}

void text_print_notes(FILE *out, const struct report *report)
{
	const struct table *table = report->table;
	for (uint32_t i = 0; i < table->findings.count; i++) {
		g_autofree char *text = finding_sentence(&table->findings.list[i]);
		NOTE(out, "For the whole process: %s", text);
	}
	print_notes(out, table, true);
	if (table->rows->len && report->capture)
		print_next(out, report);
}
