#include "advice/advice.h"

#include "advice/choice.h"
#include "advice/kinds.h"
#include "analysis/next_peak.h"
#include "analysis/rows.h"
#include "analysis/type_label.h"
#include "base/number_text.h"
#include "base/order.h"
#include "layout/reorder.h"

// In a large heap, the slightest savings are not worth a line.
#define SMALL_HEAP_BYTES 1000000
#define NOTABLE_PART 1000
#define ALWAYS_NOTABLE_BYTES 4096
#define LARGE_PART 100
#define ALWAYS_LARGE_BYTES 16384
#define MIN_UNTOUCHED_BYTES 1024

static const char *joined(const struct table *table, const char *text, const char *ending)
{
	if (!ending)
		return text;
	g_autofree char *whole = g_strconcat(text, ending, NULL);
	return g_string_chunk_insert_const(table->strings, whole);
}

// Empties the search's proposals into the findings.
static void take_findings(struct search *search, GArray *findings)
{
	for (guint i = 0; i < search->proposals->len; i++) {
		struct proposal proposal = g_array_index(search->proposals, struct proposal, i);
		proposal.finding.text =
		        joined(search->table, proposal.finding.text, proposal.aside);
		g_array_append_val(findings, proposal.finding);
	}
	g_array_set_size(search->proposals, 0);
}

static int compare_findings(const void *left_data, const void *right_data)
{
	const struct finding *left = left_data;
	const struct finding *right = right_data;
	return ORDER(right->advised, left->advised)
	               ?: ORDER(right->saving_bytes, left->saving_bytes);
}

// Empties the array into memory of the table's.
static struct findings keep_findings(const struct table *table, GArray *findings)
{
	if (!findings->len)
		return (struct findings){0};
	g_array_sort(findings, compare_findings);
	struct finding *list = g_memdup2(findings->data, findings->len * sizeof(*list));
	struct findings kept = {list, findings->len};
	g_ptr_array_add(table->memory, list);
	g_array_set_size(findings, 0);
	return kept;
}

static struct advice advise_one_type(struct search *search, const struct row *row, GArray *findings)
{
	bool has_slack = row->figures.slack_bytes >= MIN_UNTOUCHED_BYTES;
	if (!has_slack && !kinds_may_find(search, row))
		return (struct advice){0};
	g_autoptr(GArray) lots = lots_gather(search->table, row);
	struct row searched = *row;
	searched.lots = lots;
	kinds_search_row(search, &searched);
	struct advice advice = choice_make(search->table, &searched, search->proposals);
	take_findings(search, findings);
	for (guint i = 0; has_slack && i < lots->len; i++)
		advice.untouched_bytes += lot_untouched_bytes(row_lot(&searched, i));
	return advice;
}

// Advice of a higher standing leaves out all of a lower one.
static int standing_of(const struct advice *advice)
{
	if (advice->saving_bytes <= 0)
		return advice->text != NULL;
	return advice_is_upper_bound(advice) ? 2 : 3;
}

static void withdraw(GArray *findings, guint start, guint end)
{
	for (guint i = start; i < end; i++)
		g_array_index(findings, struct finding, i).advised = false;
}

// Each type is priced apart. They share no blocks, so their savings add up.
static struct advice advise_each_type(struct search *search, const struct row *row,
                                      GArray *findings)
{
	const struct table *table = search->table;
	g_autofree struct share *shares = g_new(struct share, row->share_count);
	g_autoptr(GArray) parts = rows_group(table, BY_TYPE, row->shares, row->share_count, shares);
	struct advice sum = {0};
	int64_t most = -1, untouched_bytes = 0;
	guint advised = 0;
	for (guint i = 0; i < parts->len; i++) {
		const struct row *part = &g_array_index(parts, struct row, i);
		guint start = findings->len;
		struct advice advice = advise_one_type(search, part, findings);
		untouched_bytes += advice.untouched_bytes;
		if (!advice.text)
			continue;
		g_autofree char *name = type_label(table, part);
		g_autofree char *label = g_strdup_printf(" (%s)", name ?: "type unknown");
		for (guint at = start; at < findings->len; at++) {
			struct finding *finding = &g_array_index(findings, struct finding, at);
			finding->text = joined(table, finding->text, label);
		}
		if (standing_of(&advice) > standing_of(&sum)) {
			withdraw(findings, 0, start);
			sum = (struct advice){0};
			advised = 0;
		} else if (standing_of(&advice) < standing_of(&sum) || !advice.saving_bytes) {
			withdraw(findings, start, findings->len);
			continue;
		}
		if (!advised++ || advice.saving_bytes > most) {
			sum.text = joined(table, advice.text, label);
			most = advice.saving_bytes;
		}
		sum.saving_bytes += advice.saving_bytes;
		sum.certainty = MAX(sum.certainty, advice.certainty);
	}
	sum.text = joined(table, sum.text, advised > 1 ? ", and other types" : NULL);
	sum.untouched_bytes = untouched_bytes;
	return sum;
}

static uint64_t best_bytes(const struct table *table, const struct type *type)
{
	// The first search is one that the advice has made already.
	if (reorder_best(table->layouts, type) != type)
		type = reorder_alone(table->layouts, type);
	return pricing_instance_bytes(type, table->query.model);
}

static struct advice advise_row(struct search *search, const struct row *row, GArray *findings)
{
	const struct table *table = search->table;
	bool mixed = row->figures.typed_bytes && !row_type(row);
	struct advice advice = (mixed ? advise_each_type : advise_one_type)(search, row, findings);
	advice.findings = keep_findings(table, findings);
	advice.untouched_bytes = MIN(advice.untouched_bytes, MAX(row->figures.slack_bytes, 0));
	advice.best_bytes = row_type(row) ? best_bytes(table, row_type(row)) : 0;
	if (!advice.text && search_is_notable(search, advice.untouched_bytes)) {
		g_autofree char *amount = bytes_text(advice.untouched_bytes);
		g_autofree char *text =
		        g_strdup_printf("none: %s of slack is never touched", amount);
		advice.text = g_string_chunk_insert_const(table->strings, text);
	}
	return advice;
}

void advice_fill(struct table *table)
{
	g_autoptr(GHashTable) reordering_savings = reordering_savings_by_type(table);
	g_autoptr(GArray) proposals = g_array_new(false, false, sizeof(struct proposal));
	g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct finding));
	int64_t heap_bytes = table->totals.footprint_bytes;
	struct search search = {
	        .table = table,
	        .notable_bytes = heap_bytes < SMALL_HEAP_BYTES || table_audit(table)
	                                 ? 0
	                                 : MIN(heap_bytes / NOTABLE_PART, ALWAYS_NOTABLE_BYTES),
	        .large_bytes = MIN(heap_bytes / LARGE_PART, ALWAYS_LARGE_BYTES),
	        .reordering_savings = reordering_savings,
	        .proposals = proposals,
	};
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		row->advice = advise_row(&search, row, findings);
	}
	next_peak_limit_savings(table);
	kinds_search_processes(&search);
	take_findings(&search, findings);
	table->findings = keep_findings(table, findings);
}

struct advice advice_for_row(const struct table *table, const struct row *row)
{
	g_autoptr(GArray) proposals = g_array_new(false, false, sizeof(struct proposal));
	g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct finding));
	struct advice advice =
	        advise_row(&(struct search){.table = table, .proposals = proposals}, row, findings);
	if (row->advice.lost_bytes) {
		advice.lost_bytes = MAX(advice.saving_bytes - row->advice.saving_bytes, 0);
		advice.saving_bytes -= advice.lost_bytes;
		advice.next_peak_point = row->advice.next_peak_point;
	}
	return advice;
}
