#include "report/show_json.h"

#include "advice/advice.h"
#include "base/failure.h"
#include "layout/order_command.h"
#include "report/report.h"

#include <jansson.h>

static json_t *string_or_null(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
	return valid ? json_string(valid) : json_null();
}

static json_t *names_of(const struct type *reordered, bool only_moved)
{
	const GArray *steps = reorder_steps(reordered);
	json_t *names = json_array();
	for (guint i = 0; i < steps->len; i++) {
		const struct order_step *step = &g_array_index(steps, struct order_step, i);
		if (step->moved || !only_moved)
			json_array_append_new(names,
			                      string_or_null(order_member_name(&step->member)));
	}
	return names;
}

static json_t *order_of(const struct type *reordered)
{
	g_autofree char *command = order_command(reordered);
	return json_pack("{so so so so so so}", "type", string_or_null(reordered->name), "file",
	                 string_or_null(reordered->file), "line",
	                 reordered->line ? json_integer(reordered->line) : json_null(), "order",
	                 names_of(reordered, false), "moved", names_of(reordered, true), "command",
	                 string_or_null(command));
}

static json_t *layout_of(struct layouts *layouts, const struct type *type)
{
	if (!type)
		return json_pack("{sn sn sn sn sn s[] sn}", "size", "padding_bytes", "best_size",
		                 "order", "command", "edits", "edited_size");
	const struct type *alone = reorder_alone(layouts, type);
	g_autofree char *command = alone == type ? NULL : order_command(alone);
	g_autoptr(GPtrArray) changed = reorder_changed_types(layouts, type);
	json_t *edits = json_array();
	for (guint i = 0; i < changed->len; i++)
		json_array_append_new(edits, order_of(changed->pdata[i]));
	return json_pack("{sI sI sI so so so sI}", "size", (json_int_t)type->size, "padding_bytes",
	                 (json_int_t)layout_padding_bytes(layouts, type), "best_size",
	                 (json_int_t)alone->size, "order",
	                 alone == type ? json_null() : names_of(alone, false), "command",
	                 string_or_null(command), "edits", edits, "edited_size",
	                 (json_int_t)reorder_best(layouts, type)->size);
}

// The report of a table with that one row, so that the two never differ in their fields.
static json_t *report_of(const struct table *table, struct row row, GError **error)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof row);
	row.advice = advice_for_row(table, &row);
	struct table single = *table;
	single.rows = g_array_append_val(rows, row);
	g_autofree char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	bool written =
	        stream && report_write_json(stream, &(struct report){.table = &single}, NULL);
	json_t *report =
	        stream && fclose(stream) == 0 && written ? json_loadb(text, length, 0, NULL) : NULL;
	if (!report)
		fail(error, "there is not enough memory to write the row");
	return report;
}

bool show_json_print(FILE *out, const struct table *table, const struct row *row,
                     const struct type *type, GError **error)
{
	json_auto_t *report = report_of(table, *row, error);
	if (!report)
		return false;
	json_t *object = json_array_get(json_object_get(report, "rows"), 0);
	json_object_update_new(object, layout_of(table->layouts, type));
	if (type && type->size_source == SIZE_HIDDEN)
		json_object_update_new(object,
		                       json_pack("{sn sn sn}", "size", "best_size", "edited_size"));
	json_object_set(object, "warnings", json_object_get(report, "warnings"));
	json_dumpf(object, out, JSON_COMPACT | JSON_ENSURE_ASCII);
	fputc('\n', out);
	return true;
}
