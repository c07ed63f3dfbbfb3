#include "analysis/audit_notes.h"

#include "analysis/inside.h"
#include "base/number_text.h"
#include "layout/objc_class.h"

static void note_hidden(struct table *table, const struct type *class, guint count)
{
	const struct type *cause = class;
	for (const struct type *above = class; above && above->size_source == SIZE_HIDDEN;
	     above = objc_class_superclass(above))
		cause = above;
	g_autoptr(GString) text = g_string_new(NULL);
	if (cause->library)
		g_string_printf(text, "its superclass %s is in none of the files", cause->name);
	else
		g_string_assign(text, "Swift lays it out as the program runs");
	if (count > 1)
		g_string_append_printf(text, " (nor that of %u more)", count - 1);
	table_add_note(table, NOTE_WARNING, "hidden_size", "the size of %s is not known, as %s; %s",
	               class->name, text->str,
	               table_audit(table) == AUDIT_COUNTED
	                       ? "heap's own average is used"
	                       : "the footprint counts only what the compiler saw");
}

static void note_others(struct table *table, struct figures others)
{
	g_autofree char *blocks = count_text(others.blocks);
	g_autofree char *bytes = bytes_text(others.footprint_bytes);
	table_add_note(table, NOTE_REMARK, "other_blocks",
	               "Lines of heap's table that match no class here add up to %s in %s blocks",
	               bytes, blocks);
}

void audit_notes_add(struct table *table)
{
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		if (process->audit_caveats)
			table_add_note(table, NOTE_WARNING, "audit", "%s", process->audit_caveats);
	}
	g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
	const struct type *first_hidden = NULL;
	struct figures others = {0};
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = table_share(table, i);
		const struct type *class = share.bucket->typing ? share.bucket->typing->type : NULL;
		if (!class) {
			struct figures figures = share_figures(table, share);
			figures_add(&others, &figures, 1);
		} else if (class->size_source == SIZE_HIDDEN) {
			g_hash_table_add(hidden, (void *)class);
			first_hidden = first_hidden ?: class;
		}
	}
	if (first_hidden)
		note_hidden(table, first_hidden, g_hash_table_size(hidden));
	if (others.blocks)
		note_others(table, others);
}
