#include "report/layout_text.h"

#include "layout/objc_class.h"
#include "layout/order_command.h"
#include "report/grid.h"
#include "report/lines.h"
#include "report/safe_text.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <string.h>

#define MAP_LINE_BYTES 64
#define MAP_WORD_BYTES 8
#define MAP_MAX_LINES 24
#define PADDING_MARK '.'
#define VTABLE_MARK '*'
#define IDLE_MARK '-'

// A member keeps its letter when it moves.
static char mark_of(GHashTable *marks, const struct span *span)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	if (span->kind != SPAN_MEMBER)
		return span->kind == SPAN_VTABLE ? VTABLE_MARK : span->member ? ' ' : PADDING_MARK;
	char *key = g_strdup_printf("%p %p", (const void *)span->owner->name,
	                            (const void *)span->member->declaration);
	const char *letter = g_hash_table_lookup(marks, key);
	if (!letter)
		letter = &letters[g_hash_table_size(marks) % strlen(letters)];
	g_hash_table_insert(marks, key, (gpointer)letter);
	return *letter;
}

const struct finding *layout_text_finding(struct findings findings, const struct span *span)
{
	for (uint32_t i = 0; span->member && i < findings.count; i++) {
		const struct finding *finding = &findings.list[i];
		if (finding->member_type &&
		    layout_member(finding->member_type, finding->member_index) == span->member)
			return finding;
	}
	return NULL;
}

// "12", or "12:3" for bit 3 of byte 12.
static struct short_text bits_text(uint64_t bits)
{
	struct short_text result;
	if (bits % 8)
		g_snprintf(result.text, sizeof result.text, "%" PRIu64 ":%" PRIu64, bits / 8,
		           bits % 8);
	else
		g_snprintf(result.text, sizeof result.text, "%" PRIu64, bits / 8);
	return result;
}

static char *span_text(struct layouts *layouts, const struct span *span)
{
	const struct member *member = span->member;
	if (!member)
		return g_strdup(span->kind == SPAN_HOLE ? "(hole)" : "(tail padding)");
	if (layout_is_base(member))
		return g_strdup_printf("%s %s",
		                       span->owner->kind == TYPE_OBJC_CLASS ? "superclass" : "base",
		                       member->type->name);
	const char *declaration = member->declaration ? member->declaration : "";
	if (member->role == MEMBER_BASE && member->is_undescribed)
		return g_strdup_printf("base %s", declaration);
	if (member->role == MEMBER_FLEXIBLE && span->owner->kind != TYPE_UNION)
		return g_strdup_printf("%s  (flexible tail)", declaration);
	bool closed = span->kind == SPAN_MEMBER && member->type;
	uint64_t padding =
	        closed ? layout_padding_bytes(layouts, member->type) * member->elements : 0;
	return padding ? g_strdup_printf("%s  (%" PRIu64 " B of padding inside)", declaration,
	                                 padding)
	               : g_strdup(declaration);
}

static void print_span(FILE *out, struct layouts *layouts, const struct span *span, char mark)
{
	g_autofree char *text = span_text(layouts, span);
	line_print(out, "  %7s %6s  %c  %*s%s", bits_text(span->offset_bits).text,
	           bits_text(span->size_bits).text, mark, (int)span->depth * 2, "", text);
}

// A union's members all start together, so each is listed whole.
static void print_union_members(FILE *out, struct layouts *layouts, const struct type *type)
{
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		struct span span = {SPAN_MEMBER, member->offset_bits, member->size_bits, 0, member,
		                    type};
		print_span(out, layouts, &span, ' ');
	}
}

static void print_map_line(FILE *out, uint64_t start, const char *marks)
{
	g_autoptr(GString) words = g_string_new(NULL);
	for (size_t at = 0; at < strlen(marks); at += MAP_WORD_BYTES)
		g_string_append_printf(words, " %.*s", MAP_WORD_BYTES, marks + at);
	line_print(out, "  %7" PRIu64 " %s", start, words->str);
}

// A byte that bitfields share goes to the last of them. Returns where the line's last span ends.
static uint64_t fill_map_line(const GArray *spans, GHashTable *marks, struct findings findings,
                              uint64_t start, char *line, uint64_t count)
{
	uint64_t run_end = start;
	memset(line, PADDING_MARK, count);
	for (guint i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		uint64_t from = MAX(span->offset_bits / 8, start);
		uint64_t end = (span->offset_bits + span->size_bits + 7) / 8;
		if (span->kind == SPAN_GROUP || from >= MIN(end, start + count))
			continue;
		run_end = from == start ? end : start;
		if (span->member)
			memset(line + from - start, mark_of(marks, span),
			       MIN(end, start + count) - from);
	}
	for (guint i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		const struct finding *finding = layout_text_finding(findings, span);
		uint64_t end = MIN((span->offset_bits + span->size_bits) / 8, start + count);
		for (uint64_t at =
		             finding ? MAX((span->offset_bits + 7) / 8 + finding->needed_bytes,
		                           start)
		                     : end;
		     at < end; at++)
			line[at - start] = IDLE_MARK;
	}
	return run_end;
}

static void print_map(FILE *out, const struct type *type, GHashTable *marks,
                      struct findings findings)
{
	g_autoptr(GArray) spans = layout_outline(type);
	uint64_t line_bytes = terminal_width(out) >= 82 ? MAP_LINE_BYTES : MAP_LINE_BYTES / 2;
	uint64_t start = 0;
	for (int count = 0; start < type->size && count < MAP_MAX_LINES; count++) {
		char line[MAP_LINE_BYTES + 1] = {0};
		uint64_t run_end = fill_map_line(spans, marks, findings, start, line,
		                                 MIN(line_bytes, type->size - start));
		print_map_line(out, start, line);
		start += line_bytes;
		if (run_end >= start + 2 * line_bytes) {
			line_print(out, "%11s(the same)", "");
			start = run_end - run_end % line_bytes;
		}
	}
	if (start < type->size)
		line_print(out, "%11s(%" PRIu64 " more bytes)", "", type->size - start);
}

static void print_class_chain(FILE *out, const struct type *class)
{
	g_autoptr(GString) chain = g_string_new(class->name);
	for (const struct type *above = class; (above = objc_class_superclass(above));)
		g_string_append_printf(chain, " : %s", above->name);
	if (objc_class_superclass(class))
		paragraph_print(out, 2, 2, "%s", chain->str);
}

static const char *why_no_order(struct layouts *layouts, const struct type *type)
{
	if (type->library || (type->is_irregular && type->language == LANGUAGE_OTHER))
		return "Not offered for reordering: a library or the compiler decides its order.";
	if (type->packed)
		return "Not offered for reordering: it is packed.";
	if (type->kind == TYPE_UNION)
		return "A union has no order.";
	if (layout_padding_bytes(layouts, type) && !reorder_is_predictable(type))
		return "Not offered for reordering: its offsets do not follow from its members "
		       "alone.";
	return "No safe order is smaller.";
}

static void print_steps(FILE *out, const struct type *part)
{
	static const struct grid_column titles[] = {
	        {"     OFFSET", false, 0}, {"SIZE", false, 0}, {"MEMBER", true, 0}, {"", true, 0},
	        {"NOW AT", true, 1},
	};
	const GArray *steps = reorder_steps(part);
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	for (guint i = 0; i < steps->len; i++) {
		const struct order_step *step = &g_array_index(steps, struct order_step, i);
		const struct member *member = &step->member;
		grid_take(grid, g_strdup(bits_text(member->offset_bits).text));
		grid_take(grid, g_strdup(bits_text(member->size_bits).text));
		grid_take(grid, order_member_label(member));
		grid_take(grid, g_strdup(step->moved ? "move here" : NULL));
		grid_take(grid, order_member_place(member));
	}
	grid_print(grid, out);
}

// Returns whether it printed a command.
static bool print_order(FILE *out, const struct type *part)
{
	if (part->file)
		paragraph_print(out, 2, 4, "In %s, %s:%" PRIu32, part->name, part->file,
		                part->line);
	else
		paragraph_print(out, 2, 4, "In %s", part->name);
	print_steps(out, part);
	g_autofree char *command = order_command(part);
	g_autofree char *safe = safe_text(command);
	if (command)
		fprintf(out, "\n    %s\n", safe);
	else if (*order_command_obstacle(part))
		paragraph_print(out, 4, 4, "Move them yourself. clang-reorder-fields cannot: %s.",
		                order_command_obstacle(part));
	fputc('\n', out);
	return command != NULL;
}

static void print_best_order(FILE *out, struct layouts *layouts, const struct type *type,
                             GHashTable *marks)
{
	const struct type *best = reorder_best(layouts, type);
	if (best == type) {
		paragraph_print(out, 0, 2, "%s", why_no_order(layouts, type));
		return;
	}
	line_print(out, "Best order: %" PRIu64 " -> %" PRIu64 " bytes", type->size, best->size);
	g_autoptr(GPtrArray) changed = reorder_changed_types(layouts, type);
	bool has_command = false;
	for (guint i = 0; i < changed->len; i++)
		has_command |= print_order(out, changed->pdata[i]);
	print_map(out, best, marks, (struct findings){0});
	g_autofree char *caution = order_caution(type, has_command);
	if (*caution)
		paragraph_print(out, 2, 2, "%s", caution);
}

void layout_text_print(FILE *out, struct layouts *layouts, const struct type *type,
                       struct findings findings)
{
	bool objc = type->kind == TYPE_OBJC_CLASS;
	g_autoptr(GHashTable) marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) spans = layout_outline(type);
	paragraph_print(out, 0, 2,
	                "Layout of %s: %s %" PRIu64 " bytes, %" PRIu64 " of them padding",
	                type->name,
	                type->size_source == SIZE_HIDDEN ? "instance size at least"
	                : objc                           ? "instance size"
	                                                 : "size",
	                type->size, layout_padding_bytes(layouts, type));
	if (objc)
		print_class_chain(out, type);
	if (spans->len == 0)
		return;
	line_print(out, "  %7s %6s     %s", "OFFSET", "SIZE", objc ? "IVAR" : "MEMBER");
	if (type->kind == TYPE_UNION) {
		print_union_members(out, layouts, type);
	} else {
		bool is_marked = false;
		for (guint i = 0; i < spans->len; i++) {
			const struct span *span = &g_array_index(spans, struct span, i);
			const struct finding *finding = layout_text_finding(findings, span);
			print_span(out, layouts, span, mark_of(marks, span));
			if (finding)
				paragraph_print(out, 23, 23, "%s", finding->text);
			is_marked |= finding != NULL;
		}
		fputc('\n', out);
		print_map(out, type, marks, findings);
		if (is_marked)
			line_print(out,
			           "%11s(%c: bytes that few instances or none needed in this run)",
			           "", IDLE_MARK);
	}
	if (type->by_offset)
		return;
	fputc('\n', out);
	print_best_order(out, layouts, type, marks);
	g_autofree char *order = objc && !type->library ? reorder_synthesized_order(type) : NULL;
	if (order)
		paragraph_print(out, 0, 2,
		                "As synthesized properties, which clang sorts by size, the ivars "
		                "would give "
		                "%" PRIu64 " bytes: %s.",
		                reorder_synthesized_bytes(type), order);
}
