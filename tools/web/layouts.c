// Byte maps of the types that the blocks hold.
#include "analysis/type_label.h"
#include "base/order.h"
#include "layout/order_command.h"
#include "report/safe_text.h"
#include "web/page_data.h"

#define LAYOUTS 200
#define SPANS_PER_MAP 400

struct byte_run {
	bool padding;
	uint64_t offset;
	uint64_t end;
	GString *label;
};

static void finish_run(json_t *spans, struct byte_run *run)
{
	if (run->end > run->offset)
		json_array_append_new(spans, json_pack("{ss sI sI so}", "kind",
		                                       run->padding ? "padding" : "member",
		                                       "offset", (json_int_t)run->offset, "bytes",
		                                       (json_int_t)(run->end - run->offset),
		                                       "label", page_text(run->label->str)));
	run->offset = run->end;
	g_string_truncate(run->label, 0);
}

static const char *span_label(const struct span *span)
{
	if (!span->member)
		return span->kind == SPAN_HOLE ? "hole" : "tail padding";
	if (span->member->name)
		return span->member->name;
	return layout_is_own(span->member) ? order_member_name(span->member)
	                                   : span->member->declaration;
}

// Bitfields that share a byte become one span, and a hole counts only its whole bytes.
static json_t *byte_map(struct layouts *layouts, const struct type *type)
{
	g_autoptr(GArray) spans = layout_outline(type);
	g_autoptr(GString) label = g_string_new(NULL);
	struct byte_run run = {.label = label};
	json_t *list = json_array();
	for (uint32_t i = 0; i < spans->len && json_array_size(list) < SPANS_PER_MAP; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		uint64_t end = (span->offset_bits + span->size_bits + (span->member ? 7 : 0)) / 8;
		if (span->kind == SPAN_GROUP || !span->size_bits ||
		    (!span->member && end <= run.end))
			continue;
		if (!span->member || span->offset_bits / 8 >= run.end)
			finish_run(list, &run);
		g_string_append_printf(label, label->len ? ", %s" : "%s", span_label(span));
		run.padding = !span->member;
		run.end = MAX(run.end, end);
	}
	finish_run(list, &run);
	run = (struct byte_run){false, run.end, type->size, g_string_assign(label, "more, folded")};
	finish_run(list, &run);
	return json_pack("{sI sI so}", "size", (json_int_t)type->size, "padding",
	                 (json_int_t)layout_padding_bytes(layouts, type), "spans", list);
}

static json_t *order_of(const struct type *part)
{
	const GArray *steps = reorder_steps(part);
	json_t *members = json_array();
	for (uint32_t i = 0; i < MIN(steps->len, SPANS_PER_MAP); i++) {
		const struct order_step *step = &g_array_index(steps, struct order_step, i);
		g_autofree char *label = order_member_label(&step->member);
		g_autofree char *place = order_member_place(&step->member);
		json_array_append_new(members,
		                      json_pack("{so so sb}", "name", page_text(label), "place",
		                                page_text(place), "moved", step->moved));
	}
	g_autofree char *command = order_command(part);
	g_autofree char *whole = command ? safe_text(command) : NULL;
	g_autofree char *caution = order_caution(part, command != NULL);
	return json_pack("{ss so so sI ss?}", "caution", caution, "type", page_text(part->name),
	                 "members", members, "folded",
	                 (json_int_t)(steps->len - json_array_size(members)), "command", whole);
}

static json_t *orders(struct layouts *layouts, const struct type *type)
{
	g_autoptr(GPtrArray) changed = reorder_changed_types(layouts, type);
	json_t *list = json_array();
	for (uint32_t i = 0; i < changed->len; i++)
		json_array_append_new(list, order_of(changed->pdata[i]));
	return list;
}

static json_t *layout_of(const struct table *table, const struct row *row)
{
	struct layouts *layouts = table->layouts;
	g_autofree char *name = type_label_of_name(table->short_names, row->typing->type->name);
	const struct type *type = row->typing->type;
	const struct type *best = reorder_best(layouts, type);
	g_autofree char *file = type->file ? g_path_get_basename(type->file) : NULL;
	return json_pack("{so so sI so so so so}", "name", page_text(name), "place",
	                 file ? page_printf("%s:%u", file, type->line) : json_string(""), "blocks",
	                 (json_int_t)row->figures.blocks, "advice", page_text(row->advice.text),
	                 "before", byte_map(layouts, type), "after",
	                 best == type ? json_null() : byte_map(layouts, best), "orders",
	                 orders(layouts, type));
}

// First what a better order saves, then the waste.
static int compare_rows(const void *left, const void *right)
{
	const struct row *rows[] = {*(struct row *const *)left, *(struct row *const *)right};
	int64_t savings[2];
	for (size_t i = 0; i < 2; i++) {
		const struct finding *reorder = advice_finding(&rows[i]->advice, "reorder");
		savings[i] = reorder ? reorder->saving_bytes : -1;
	}
	return ORDER(savings[1], savings[0])
	               ?: ORDER(weight_of(&rows[1]->figures, WEIGHT_WASTE),
	                        weight_of(&rows[0]->figures, WEIGHT_WASTE));
}

void page_add_layouts(json_t *document, const struct page *page)
{
	const struct table *table = page->tables[BY_TYPE];
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (uint32_t i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (row->typing && row->typing->type && row->typing->type->kind != TYPE_SCALAR)
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort(rows, compare_rows);
	json_t *list = json_array();
	size_t count = page_limit(page, LAYOUTS, rows->len);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = rows->pdata[i];
		if (g_hash_table_contains(page->layout_numbers, row->typing->type))
			continue;
		json_array_append_new(list, layout_of(table, row));
		g_hash_table_insert(page->layout_numbers, (void *)row->typing->type,
		                    GSIZE_TO_POINTER(json_array_size(list)));
	}
	json_object_set_new(document, "layouts", list);
	json_object_set_new(document, "foldedLayouts",
	                    json_integer((json_int_t)(rows->len - count)));
}
