// Byte maps of the types that the blocks hold.
#include "advice/advice.h"
#include "analysis/type_label.h"
#include "base/order.h"
#include "layout/order_command.h"
#include "report/advice_text.h"
#include "report/layout_text.h"
#include "report/safe_text.h"
#include "report/text.h"
#include "web/page_data.h"

#define LAYOUTS 200
#define SPANS_PER_MAP 400

struct byte_run {
	const char *kind;
	uint64_t offset;
	uint64_t end;
	GString *label;
	const struct finding *finding; // about its member; or NULL
};

static void add_span(json_t *spans, const struct byte_run *run, const char *kind, uint64_t offset,
                     uint64_t end)
{
	if (end <= offset)
		return;
	g_autofree char *use = run->finding ? finding_sentence(run->finding) : NULL;
	json_array_append_new(
	        spans, json_pack("{ss sI sI so so*}", "kind", kind, "offset", (json_int_t)offset,
	                         "bytes", (json_int_t)(end - offset), "label",
	                         page_text(run->label->str), "use", use ? page_text(use) : NULL));
}

static void finish_run(json_t *spans, struct byte_run *run)
{
	uint64_t needed_end =
	        run->finding ? MIN(run->offset + run->finding->needed_bytes, run->end) : run->end;
	add_span(spans, run, run->kind, run->offset, needed_end);
	add_span(spans, run, "idle", needed_end, run->end);
	run->offset = run->end;
	run->finding = NULL;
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
static json_t *byte_map(struct layouts *layouts, const struct type *type, struct findings findings)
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
		run.kind = span->member ? "member" : "padding";
		run.finding = span->size_bits % 8 ? NULL : layout_text_finding(findings, span);
		run.end = MAX(run.end, end);
	}
	finish_run(list, &run);
	run = (struct byte_run){"member", run.end, type->size,
	                        g_string_assign(label, "more, folded"), NULL};
	finish_run(list, &run);
	return json_pack("{sI so so}", "size", (json_int_t)type->size, "padding",
	                 type->by_offset
	                         ? json_null()
	                         : json_integer((json_int_t)layout_padding_bytes(layouts, type)),
	                 "spans", list);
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
	struct findings findings = row->figures.read_bytes ? advice_for_row(table, row).findings
	                                                   : (struct findings){0};
	g_autofree char *file = type->file ? g_path_get_basename(type->file) : NULL;
	return json_pack("{sI so so sI so so so so}", "saving",
	                 (json_int_t)row->advice.saving_bytes, "name", page_text(name), "place",
	                 file ? page_printf("%s:%u", file, type->line) : json_string(""), "blocks",
	                 (json_int_t)row->figures.blocks, "advice", page_text(row->advice.text),
	                 "before", byte_map(layouts, type, findings), "after",
	                 best == type ? json_null() : byte_map(layouts, best, (struct findings){0}),
	                 "orders", orders(layouts, type));
}

// Blocks without a type have a member for each word, if something was found about those.
static void add_untyped(json_t *list, const struct page *page)
{
	const struct table *table = page->tables[BY_SITE];
	size_t limit = json_array_size(list) + page_limit(page, LAYOUTS, SIZE_MAX);
	for (guint i = 0; i < table->rows->len && json_array_size(list) < limit; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		struct findings findings = row->advice.findings;
		const struct type *words = findings.count ? findings.list[0].member_type : NULL;
		if (!words || !words->by_offset)
			continue;
		g_autofree char *site = text_subject(table, row);
		json_array_append_new(list,
		                      json_pack("{sI so ss sI so so sn s[]}", "saving",
		                                (json_int_t)row->advice.saving_bytes, "name",
		                                page_text(site), "place", "(type unknown)",
		                                "blocks", (json_int_t)row->figures.blocks, "advice",
		                                page_text(row->advice.text), "before",
		                                byte_map(table->layouts, words, findings), "after",
		                                "orders"));
		g_hash_table_insert(page->layout_numbers, row,
		                    GSIZE_TO_POINTER(json_array_size(list)));
	}
}

// First what the advice saves, then the waste.
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	return ORDER(b->advice.saving_bytes, a->advice.saving_bytes)
	               ?: ORDER(figures_waste_bytes(&b->figures), figures_waste_bytes(&a->figures));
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
	add_untyped(list, page);
	json_object_set_new(document, "layouts", list);
	json_object_set_new(document, "foldedLayouts",
	                    json_integer((json_int_t)(rows->len - count)));
}
