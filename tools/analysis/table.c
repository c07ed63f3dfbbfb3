#include "analysis/table.h"

#include "analysis/objc_sites.h"
#include "analysis/short_name.h"
#include "analysis/sites.h"
#include "base/identity.h"
#include "layout/layout.h"

#include <math.h>

struct table *table_new(const struct profile *profile, const struct query *query)
{
	struct table *table = g_new0(struct table, 1);
	table->profile = profile;
	table->query = *query;
	table->notes = g_array_new(false, false, sizeof(struct note));
	table->memory = g_ptr_array_new_with_free_func(g_free);
	table->processes = g_ptr_array_new();
	table->wrappers = g_ptr_array_new();
	table->strings = g_string_chunk_new(4096);
	table->short_names = short_names_new(profile);
	table->array_names = g_hash_table_new(NULL, NULL);
	table->member_uses = identity_map_new();
	table->layouts = layouts_new();
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	g_clear_pointer(&table->timeline, timeline_free);
	g_array_unref(table->notes);
	g_ptr_array_unref(table->memory);
	g_ptr_array_unref(table->processes);
	g_ptr_array_unref(table->wrappers);
	g_clear_pointer(&table->rows, g_array_unref);
	g_string_chunk_free(table->strings);
	g_clear_pointer(&table->short_names, g_hash_table_unref);
	g_clear_pointer(&table->array_names, g_hash_table_unref);
	g_clear_pointer(&table->member_uses, g_hash_table_unref);
	g_clear_pointer(&table->layouts, layouts_free);
	g_clear_pointer(&table->shares, g_array_unref);
	g_clear_pointer(&table->whole_shares, g_array_unref);
	g_clear_pointer(&table->sites, sites_release);
	g_free(table);
}

void table_add_note(struct table *table, enum note_level level, const char *kind,
                    const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	struct note note = {level, kind, g_string_chunk_insert(table->strings, text)};
	guint place = table->notes->len;
	while (place && g_array_index(table->notes, struct note, place - 1).level > level)
		place--;
	g_array_insert_val(table->notes, place, note);
}

const struct note *table_find_note(const struct table *table, const char *kind)
{
	for (guint i = 0; i < table->notes->len; i++)
		if (g_str_equal(g_array_index(table->notes, struct note, i).kind, kind))
			return &g_array_index(table->notes, struct note, i);
	return NULL;
}

const struct note *table_warning(const struct table *table, size_t index)
{
	const struct note *notes = (const void *)table->notes->data;
	return index < table->notes->len && notes[index].level != NOTE_REMARK ? &notes[index]
	                                                                      : NULL;
}

struct call table_site(const struct table *table, const struct bucket *bucket)
{
	return bucket_site(table->sites, bucket);
}

const char *table_call_name(const struct table *table, struct call call)
{
	if (call_is_root(call))
		return call.stack == STACK_CUT ? "(stack cut short)" : "(no stack)";
	return call_frame(table->profile, call)->function ?: sites_at(table->sites, call)->name;
}

const char *table_type_name(const struct table *table, const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	if (!type || bucket->typing->shape != SHAPE_ARRAY)
		return type ? type->name : NULL;
	char *name = g_hash_table_lookup(table->array_names, type->name);
	if (!name) {
		g_autofree char *text = g_strconcat(type->name, "[]", NULL);
		name = g_string_chunk_insert(table->strings, text);
		g_hash_table_insert(table->array_names, (char *)type->name, name);
	}
	return name;
}

int64_t sampling_error_bytes(double variance)
{
	return llround(MIN(1.96 * sqrt(variance), 0x1p60));
}

bool table_is_now(const struct table *table)
{
	bool is_now = table->query.view == VIEW_EXIT && table->processes->len;
	for (guint i = 0; is_now && i < table->processes->len; i++)
		is_now = ((const struct process *)table->processes->pdata[i])->was_running;
	return is_now;
}

const char *table_moment(const struct table *table)
{
	static const char *const moments[] = {"at the peak", "at exit", "over the run"};
	return table_is_now(table) ? "now" : moments[table->query.view];
}
