#include "report/show_text.h"

#include "advice/advice.h"
#include "advice/saving.h"
#include "analysis/breakdown.h"
#include "analysis/type_label.h"
#include "analysis/type_lookup.h"
#include "base/number_text.h"
#include "layout/reorder.h"
#include "report/advice_text.h"
#include "report/grid.h"
#include "report/layout_text.h"
#include "report/lines.h"
#include "report/mappings_text.h"
#include "report/owners_text.h"
#include "report/safe_text.h"
#include "report/series_text.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>

#define NAME_CELLS 60
#define MAX_CANDIDATES 12
#define MAX_STACKS 3
#define MAX_FRAMES 12

static const struct type *heaviest_type(const struct portions *typings)
{
	const struct typing *typing = typings->heaviest[0].example->typing;
	return typing ? typing->type : NULL;
}

static void print_rest(FILE *out, guint count, guint shown, const char *what)
{
	if (count > shown)
		line_print(out, "  and %s more %s", as_count(count - shown).text, what);
}

static void print_headline(FILE *out, const struct table *table, const struct row *row)
{
	const struct figures *figures = &row->figures;
	g_autofree char *label = type_label(table, row);
	g_autoptr(GString) title = g_string_new(label);
	if (table_audit(table) && row->module)
		g_string_append_printf(title, " in %s", row->module->name);
	else if (row->function)
		g_string_append_printf(title, "%s%s", title->len ? " from " : "", row->function);
	if (row->frame && row->frame->file)
		g_string_append_printf(title, " (%s:%" PRIu32 ")", row->frame->file,
		                       row->frame->line);
	if (title->len)
		paragraph_print(out, 0, 2, "%s", title->str);
	g_autofree char *mapped =
	        table->query.by == BY_MAPPING ? mappings_text_summary(table, figures) : NULL;
	g_autofree char *requested =
	        figures->unsized_bytes ? NULL
	                               : g_strdup_printf("%s requested, ",
	                                                 as_bytes(figures->requested_bytes).text);
	if (mapped)
		paragraph_print(out, 0, 2, "%s", mapped);
	else
		paragraph_print(out, 0, 2, "%s %s %s: %sfootprint %s %s %s",
		                as_count(figures->blocks).text,
		                figures->blocks == 1 ? "block" : "blocks",
		                table_audit(table) ? "counted" : table_moment(table),
		                requested ?: "", as_bytes(figures->footprint_bytes).text,
		                table->query.model || table_audit(table) ? "modelled on"
		                : table->measured                        ? "measured on"
		                                                         : "estimated on",
		                table->allocator);
	text_print_warnings(out, table);
}

static void print_candidates(FILE *out, const struct bucket *bucket)
{
	const GPtrArray *candidates = bucket->typing->candidates;
	paragraph_print(out, 0, 2,
	                "These fit the %" PRIu64
	                "-byte blocks by size alone. If you know which it is, add --type NAME.",
	                bucket->max_requested);
	for (guint i = 0; i < MIN(candidates->len, MAX_CANDIDATES); i++) {
		const struct type *type = candidates->pdata[i];
		if (type->file)
			line_print(out, "  %s  %s:%" PRIu32, type->name, type->file, type->line);
		else
			line_print(out, "  %s", type->name);
	}
	print_rest(out, candidates->len, MAX_CANDIDATES, "candidates");
}

static void print_typing(FILE *out, const struct portion *portion)
{
	const struct typing *typing = portion->example->typing;
	g_autofree char *name = safe_text_fit(typing->type->name, NAME_CELLS);
	paragraph_print(out, 2, 4, "%s%s (%s): %s", name, typing->shape == SHAPE_ARRAY ? "[]" : "",
	                as_bytes(portion->figures.footprint_bytes).text,
	                typing->evidence ?: "recorded");
}

static void print_evidence(FILE *out, const struct row *row, const struct portions *typings)
{
	int64_t unlisted = row->figures.typed_bytes;
	fputs(unlisted ? "\nType, and how it is known\n" : "\nThe type is not known.\n", out);
	for (guint i = 0; i < MIN(typings->count, MAX_PORTIONS); i++) {
		if (typings->heaviest[i].figures.typed_bytes)
			print_typing(out, &typings->heaviest[i]);
		unlisted -= typings->heaviest[i].figures.typed_bytes;
	}
	int64_t unknown = row->figures.footprint_bytes - row->figures.typed_bytes;
	if (unlisted)
		line_print(out, "  others (%s)", as_bytes(unlisted).text);
	if (unknown && row->figures.typed_bytes)
		line_print(out, "  unknown (%s)", as_bytes(unknown).text);
	const struct bucket *heaviest = typings->heaviest[0].example;
	if (heaviest->typing && !heaviest->typing->type && heaviest->typing->candidates)
		print_candidates(out, heaviest);
}

// "24", or "24.5" for a mean.
static struct short_text each_text(int64_t bytes, int64_t blocks)
{
	struct short_text result;
	double mean = round(10 * (double)bytes / (double)blocks) / 10;
	g_snprintf(result.text, sizeof result.text, "%.*f", mean != floor(mean), mean);
	return result;
}

static void print_anatomy(FILE *out, const struct table *table, const struct row *row, bool objc)
{
	static const char *const names[PART_COUNT][2] = {
	        [PART_VTABLE] = {"vtable pointer", "isa"},
	        [PART_MEMBERS] = {"members", "ivars"},
	        [PART_HOLES] = {"holes", "holes"},
	        [PART_TAIL_PADDING] = {"tail padding", "tail padding"},
	        [PART_EXTRA] = {"beyond the type", "extra bytes"},
	        [PART_HIDDEN_HEADER] = {"hidden header", "hidden header"},
	        [PART_ROUNDING] = {"rounding to 16", "rounding to 16"},
	        [PART_SLACK] = {"further rounding", "further rounding"},
	        [PART_OVERHEAD] = {"allocator's header", "allocator's header"},
	};
	const struct figures *figures = &row->figures;
	int64_t bytes[PART_COUNT];
	breakdown_anatomy(table, row, bytes);
	fputc('\n', out);
	line_print(out, "%-22s %10s %10s", "Where the bytes go", "EACH", "IN ALL");
	for (int part = 0; part < PART_COUNT; part++)
		if (bytes[part] || objc)
			line_print(out, "  %-20s %10s %10s", names[part][objc],
			           each_text(bytes[part], figures->blocks).text,
			           as_bytes(bytes[part]).text);
	line_print(out, "  %-20s %10s %10s", "footprint",
	           each_text(figures->footprint_bytes, figures->blocks).text,
	           as_bytes(figures->footprint_bytes).text);
	paragraph_print(
	        out, 2, 2, "In 16-byte classes%s: %s -> %s, which wastes %s each and %s in all.",
	        bytes[PART_HIDDEN_HEADER] ? ", without the hidden header" : "",
	        each_text(figures->round16_bytes - figures->slack16_bytes, figures->blocks).text,
	        each_text(figures->round16_bytes, figures->blocks).text,
	        each_text(figures->slack16_bytes, figures->blocks).text,
	        as_bytes(figures->slack16_bytes).text);
}

static void print_savings(FILE *out, const struct table *table, const struct row *row)
{
	fputc('\n', out);
	line_print(out, "What the best order saves on each allocator (modelled)");
	g_autoptr(GArray) lots = lots_gather(table, row);
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		int64_t saving = saving_by_reordering(table, lots, &allocator_models[i]);
		line_print(out, "  %-12s %9s", allocator_models[i].name,
		           saving ? as_bytes(saving).text : "nothing");
	}
}

static void print_type(FILE *out, const struct table *table, const struct row *row,
                       const struct portions *typings)
{
	const struct type *type = heaviest_type(typings);
	struct findings findings = advice_for_row(table, row).findings;
	const struct type *words = findings.count ? findings.list[0].member_type : NULL;
	if (words && words->by_offset) {
		fputc('\n', out);
		layout_text_print(out, table->layouts, words, findings);
	}
	if (!type ||
	    (layout_member_count(type) == 0 && (type->kind != TYPE_OBJC_CLASS || !type->size)))
		return;
	// Both tables divide up a size, which must be known.
	bool alone = row->figures.typed_bytes == row->figures.footprint_bytes && row->type_name &&
	             !row_size_is_hidden(row);
	if (alone && !row->figures.unsized_bytes)
		print_anatomy(out, table, row, type->kind == TYPE_OBJC_CLASS);
	fputc('\n', out);
	layout_text_print(out, table->layouts, type, findings);
	if (alone && reorder_best(table->layouts, type) != type)
		print_savings(out, table, row);
}

// For a figure that needs the request of every block.
static char *if_sized(const struct figures *figures, struct short_text figure)
{
	return g_strdup(figures->unsized_bytes ? "-" : figure.text);
}

static void print_sizes(FILE *out, const struct table *table, const struct row *row)
{
	static const struct grid_column titles[] = {
	        {"  REQUEST", false, 0}, {"16-BYTE", false, 0},  {"MALLOC_SIZE", false, 0},
	        {"BLOCKS", false, 0},    {"ROUNDING", false, 1}, {"FOOTPRINT", false, 0},
	};
	struct portions sizes = breakdown_portions(table, row, PORTION_SIZE);
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	for (guint i = 0; i < MIN(sizes.count, MAX_PORTIONS); i++) {
		const struct figures *figures = &sizes.heaviest[i].figures;
		grid_take(grid,
		          if_sized(figures, each_text(figures->requested_bytes, figures->blocks)));
		grid_take(grid,
		          if_sized(figures, each_text(figures->round16_bytes, figures->blocks)));
		grid_take(grid, g_strdup(each_text(figures->usable_bytes -
		                                           figures_object_header_bytes(figures),
		                                   figures->blocks)
		                                 .text));
		grid_take(grid, count_text(figures->blocks));
		grid_take(grid, if_sized(figures, as_bytes(figures->slack_bytes)));
		grid_take(grid, bytes_text(figures->footprint_bytes));
	}
	fputs("\nSizes\n", out);
	grid_print(grid, out);
	print_rest(out, sizes.count, MAX_PORTIONS, "sizes");
}

static void print_frames(FILE *out, const struct table *table, struct call call)
{
	guint count = 0;
	for (; !call_is_root(call); call = call_caller(table->profile, call)) {
		g_autofree char *text = ++count <= MAX_FRAMES ? text_call(table, call) : NULL;
		if (text)
			line_print(out, "    %s", text);
	}
	if (count > MAX_FRAMES)
		line_print(out, "    and %u more frames", count - MAX_FRAMES);
	if (call.stack == STACK_CUT || count == 0)
		line_print(out, "    %s", table_call_name(table, call));
}

static void print_stacks(FILE *out, const struct table *table, const struct row *row)
{
	struct portions stacks = breakdown_portions(table, row, PORTION_STACK);
	fputc('\n', out);
	line_print(out, "Stacks");
	for (guint i = 0; i < MIN(stacks.count, MAX_STACKS); i++) {
		const struct portion *stack = &stacks.heaviest[i];
		line_print(out, "  %s in %s %s%s", as_bytes(stack->figures.footprint_bytes).text,
		           as_count(stack->figures.blocks).text,
		           stack->example->is_mapping ? "mapping" : "block",
		           stack->figures.blocks == 1 ? "" : "s");
		print_frames(out, table, stack->site);
	}
	print_rest(out, stacks.count, MAX_STACKS, "stacks");
	const struct note *folded = table_find_note(table, "cycles_folded");
	if (folded && folded->level == NOTE_REMARK)
		paragraph_print(out, 2, 2, "%s.", folded->text);
}

static void print_zone_objects(FILE *out, const struct table *table, const struct type *type)
{
	uint64_t count = 0;
	for (guint i = 0; i < table->processes->len; i++) {
		const GArray *zoned =
		        ((const struct process *)table->processes->pdata[i])->zone_objects;
		for (guint at = 0; at < zoned->len; at++)
			if (g_array_index(zoned, struct zone_objects, at).type == type)
				count += g_array_index(zoned, struct zone_objects, at).allocated;
	}
	if (count)
		paragraph_print(
		        out, 0, 2,
		        "Over the run, %s objects of this class were carved from a custom zone. "
		        "Their bytes count in the zone's blocks.",
		        as_count((int64_t)count).text);
}

void show_print_row(FILE *out, const struct table *table, const struct row *row)
{
	struct portions typings = breakdown_portions(table, row, PORTION_TYPING);
	print_headline(out, table, row);
	if (table->query.by == BY_MAPPING) {
		print_stacks(out, table, row);
	} else if (typings.count) {
		print_zone_objects(out, table, heaviest_type(&typings));
		advice_text_print(out, table, row);
		print_evidence(out, row, &typings);
		print_type(out, table, row, &typings);
		owners_text_print(out, table, row);
		series_text_print(out, table, row);
		print_sizes(out, table, row);
		if (!table_audit(table) && !table->is_walked)
			print_stacks(out, table, row);
	} else if (row_type(row)) {
		fputc('\n', out);
		layout_text_print(out, table->layouts, row_type(row), (struct findings){0});
	}
}

void show_print_type(FILE *out, const struct table *table, const struct type *type)
{
	g_autoptr(GPtrArray) holders = type_lookup_holders(table, type);
	if (table_audit(table))
		paragraph_print(out, 0, 2, "%s: no object of this very type is counted.",
		                type->name);
	else if (holders->len)
		paragraph_print(out, 0, 2,
		                "%s: only inside blocks of other types, which are listed below.",
		                type->name);
	else
		paragraph_print(out, 0, 2, "%s: no block is of this very type in the %s view.%s",
		                type->name, query_view_name(&table->query),
		                table->query.view == VIEW_TOTAL ? "" : " Try --view total.");
	print_zone_objects(out, table, type);
	fputc('\n', out);
	const struct row *holder = holders->len ? holders->pdata[0] : NULL;
	layout_text_print(out, table->layouts, type,
	                  holder ? holder->advice.findings : (struct findings){0});
	if (holder)
		owners_text_print(out, table, holder);
}

void show_print_holders(FILE *out, const struct table *table, const struct type *type)
{
	static const struct grid_column titles[] = {
	        {"  ROW", false, 0}, {"SAVES", false, 0}, {"FOOTPRINT", false, 0},
	        {"TYPE", true, 0},   {"CHANGE", true, 1},
	};
	g_autoptr(GPtrArray) rows = type_lookup_holders(table, type);
	if (rows->len == 0)
		return;
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	for (guint i = 0; i < MIN(rows->len, MAX_PORTIONS); i++) {
		const struct row *row = rows->pdata[i];
		grid_take(grid, count_text(row - (const struct row *)table->rows->data + 1));
		grid_take(grid, text_saving(row));
		grid_take(grid, bytes_text(row->figures.footprint_bytes));
		grid_take(grid, type_label(table, row));
		grid_take(grid, g_strdup(row->advice.text));
	}
	fputs("\nIt is part of these types, numbered as with --by type\n", out);
	grid_print(grid, out);
	print_rest(out, rows->len, MAX_PORTIONS, "types");
}
