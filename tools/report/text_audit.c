// The table of classes that were read from binaries.
#include "base/number_text.h"
#include "report/columns.h"
#include "report/grid.h"
#include "report/row_grid.h"
#include "report/row_label.h"
#include "report/text.h"

static char *instance_label(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	return row_size_is_hidden(row) ? g_strdup("?")
	                               : column_text(column_named("instance_size"), row);
}

void text_print_audit(FILE *out, const struct table *table, size_t count)
{
	static const struct column instance =
	        COLUMN("audit_instance", "Instance", NUMBER, NULL, .label = instance_label);
	bool is_counted = table_audit(table) == AUDIT_COUNTED;
	const struct row_grid_column chosen[] = {
	        {column_named("number"), 0, NULL},
	        {column_named("saving_bytes"), 0, NULL},
	        {row_subject_column(table), 0, "CLASS"},
	        {is_counted ? column_named("blocks") : NULL, 0, "OBJECTS"},
	        {is_counted ? column_named("footprint_bytes") : NULL, 0, NULL},
	        {&instance, 0, NULL},
	        {&class_columns[CLASS_ROUNDING], 0, NULL},
	        {&class_columns[CLASS_ROUND16], 0, NULL},
	        {&class_columns[CLASS_PADDING], 1, NULL},
	        {column_named("best_size"), 2, NULL},
	        {column_named("advice"), 3, NULL},
	};
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (guint i = 0; i < MIN(count, table->rows->len); i++)
		g_ptr_array_add(rows, &g_array_index(table->rows, struct row, i));
	row_grid_print(out, &(struct report){.table = table}, (const struct row **)rows->pdata,
	               rows->len, chosen, G_N_ELEMENTS(chosen));
	g_autofree char *rest = count_text(table->rows->len - rows->len);
	if (rows->len < table->rows->len)
		paragraph_print(out, 0, 2, "and %s more; --top N shows them", rest);
}
