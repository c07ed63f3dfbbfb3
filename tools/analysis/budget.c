#include "analysis/budget.h"

#include "analysis/resident.h"
#include "analysis/size_text.h"
#include "base/failure.h"
#include "base/order.h"

#include <math.h>

bool limit_parse(const char *text, struct limit *limit, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	*limit = (struct limit){.relative = g_str_has_suffix(word, "%")};
	if (!limit->relative)
		return size_text_parse(text, &limit->bytes, error);
	if (!g_regex_match_simple("^\\+?(\\d+\\.?\\d*|\\.\\d+)\\s*%$", word, G_REGEX_RAW, 0))
		return fail(error, "'%s' is not a percentage; write it as 2%% or 0.5%%", text);
	limit->percent = g_ascii_strtod(word, NULL);
	return true;
}

int64_t budget_figure(enum budget_kind kind, const struct figures *figures)
{
	if (kind == BUDGET_RSS)
		return figures_resident_bytes(figures) + figures->pinned_bytes;
	if (kind == BUDGET_UNREACHABLE)
		return figures->unreachable_bytes;
	return kind == BUDGET_SLACK ? figures->slack_bytes : figures->footprint_bytes;
}

static int compare_culprits(const void *left, const void *right, void *kind)
{
	int64_t a = budget_figure(GPOINTER_TO_UINT(kind), &(*(struct row *const *)left)->figures);
	int64_t b = budget_figure(GPOINTER_TO_UINT(kind), &(*(struct row *const *)right)->figures);
	return ORDER(b, a);
}

static int64_t allowed_bytes(struct limit limit, int64_t base_bytes)
{
	// The nudge keeps 0.7% of 1,000 at 7, although 0.7 has no binary form.
	double relative = floor(limit.percent * (double)base_bytes / 100 + 1e-6);
	if (limit.relative)
		return relative < (double)INT64_MAX ? (int64_t)relative : INT64_MAX;
	return (int64_t)MIN(limit.bytes, INT64_MAX);
}

struct verdict budget_judge(enum budget_kind kind, struct limit limit, const struct table *table,
                            int64_t base_bytes)
{
	struct verdict verdict = {
	        .kind = kind,
	        .limit = limit,
	        .base_bytes = base_bytes,
	        .allowed_bytes = allowed_bytes(limit, base_bytes),
	        .actual_bytes = kind == BUDGET_RSS ? resident_max_bytes(table)
	                                           : budget_figure(kind, &table->totals),
	};
	if (verdict.actual_bytes <= verdict.allowed_bytes)
		return verdict;
	verdict.culprits = g_ptr_array_new();
	for (uint32_t i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (budget_figure(kind, &row->figures) > 0)
			g_ptr_array_add(verdict.culprits, row);
	}
	g_ptr_array_sort_with_data(verdict.culprits, compare_culprits, GUINT_TO_POINTER(kind));
	return verdict;
}
