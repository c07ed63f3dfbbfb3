#include "report/diff_columns.h"

#include "analysis/credit.h"
#include "analysis/diff.h"
#include "report/lines.h"

static struct cell status(const struct row *row)
{
	if (!row->before || !row->after)
		return (struct cell){.known = true, .text = row->after ? "new" : "gone"};
	return (struct cell){.known = true, .text = diff_row_changed(row) ? "changed" : "same"};
}

static struct cell footprint_of(const struct row *side)
{
	return (struct cell){.known = true, .number = side ? side->figures.footprint_bytes : 0};
}

static struct cell before(const struct row *row)
{
	return footprint_of(row->before);
}

static struct cell after(const struct row *row)
{
	return footprint_of(row->after);
}

static struct cell predicted(const struct row *row)
{
	if (!row->before || !advice_first(&row->before->advice))
		return (struct cell){0};
	return (struct cell){.known = true, .number = credit_predicted_bytes(row)};
}

static char *predicted_label(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	struct cell cell = predicted(row);
	if (!cell.known)
		return NULL;
	const struct finding *finding = row->followed ?: advice_first(&row->before->advice);
	bool bound = cell.number && finding->certainty == CERTAINTY_AT_MOST;
	return g_strconcat(bound ? "<" : "", as_bytes(cell.number).text, NULL);
}

// Of a row that is gone, mostly nobody knows where the bytes went.
static struct cell obtained(const struct row *row)
{
	if (!predicted(row).known || (!row->after && !row->followed))
		return (struct cell){0};
	return (struct cell){.known = true, .number = credit_obtained_bytes(row)};
}

static struct cell followed(const struct row *row)
{
	return (struct cell){.known = true, .number = row->followed != NULL};
}

const struct column diff_columns[DIFF_COLUMNS] = {
        [DIFF_STATUS] = COLUMN("status", "Status", TEXT, status),
        [DIFF_BEFORE] = COLUMN("before_footprint_bytes", "Before", BYTES, before),
        [DIFF_AFTER] = COLUMN("after_footprint_bytes", "After", BYTES, after),
        [DIFF_PREDICTED] = COLUMN("predicted_saving_bytes", "Predicted", BYTES, predicted,
                                  .label = predicted_label,
                                  .meaning = "What the advice of the earlier capture promised"),
        [DIFF_OBTAINED] = COLUMN("obtained_saving_bytes", "Obtained", BYTES, obtained,
                                 .meaning = "What following it saved, on as many blocks as before"),
        [DIFF_FOLLOWED] = COLUMN("advice_followed", "Followed", FLAG, followed),
};
