#include "report/diff_columns.h"

#include "analysis/diff.h"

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
	if (!row->before || row->before->advice.kind == ADVICE_NONE)
		return (struct cell){0};
	return (struct cell){.known = true, .number = row->before->advice.saving_bytes};
}

// Of a row that is gone, nobody knows where the bytes went.
static struct cell obtained(const struct row *row)
{
	if (!predicted(row).known || !row->after)
		return (struct cell){0};
	return (struct cell){.known = true, .number = -row->figures.footprint_bytes};
}

const struct column diff_columns[DIFF_COLUMNS] = {
        [DIFF_STATUS] = {"status", "Status", COLUMN_TEXT, status},
        [DIFF_BEFORE] = {"before_footprint_bytes", "Before", COLUMN_BYTES, before},
        [DIFF_AFTER] = {"after_footprint_bytes", "After", COLUMN_BYTES, after},
        [DIFF_PREDICTED] = {"predicted_saving_bytes", "Predicted", COLUMN_BYTES, predicted},
        [DIFF_OBTAINED] = {"obtained_saving_bytes", "Obtained", COLUMN_BYTES, obtained},
};
