#include "report/columns.h"

#include "report/safe_text.h"

#include <inttypes.h>

static struct cell number_if(bool known, int64_t number)
{
	return (struct cell){.known = known, .number = known ? number : 0};
}

static struct cell text_cell(const char *text)
{
	return (struct cell){.known = text != NULL, .text = text};
}

// Of a class whose size is hidden, heap may have seen the blocks, but nothing shows their rounding.
static bool is_hidden(const struct row *row, const int64_t *figure)
{
	const struct figures *all = &row->figures;
	return row_size_is_hidden(row) &&
	       (figure == &all->slack16_bytes || figure == &all->slack_bytes ||
	        (figure == &all->round16_bytes && row->typing->shape == SHAPE_SINGLE));
}

#define FIGURE_CELL(name, title, kind, basis, ...) \
	static struct cell name(const struct row *row) \
	{ \
		const struct figures *all = &row->figures; \
		return number_if(FIGURE_IS_KNOWN(all, name, basis) && !is_hidden(row, &all->name), \
		                 all->name); \
	}

FIGURES(FIGURE_CELL)

static struct cell function(const struct row *row)
{
	return text_cell(row->function);
}

static struct cell file(const struct row *row)
{
	return text_cell(row->frame ? row->frame->file : NULL);
}

static struct cell line(const struct row *row)
{
	return row->frame ? number_if(row->frame->line != 0, row->frame->line) : (struct cell){0};
}

static struct cell module(const struct row *row)
{
	return text_cell(row->module ? row->module->name : NULL);
}

static struct cell type(const struct row *row)
{
	return text_cell(row->type_name);
}

static struct cell owner(const struct row *row)
{
	return text_cell(row->owner);
}

static struct cell retained_bytes(const struct row *row)
{
	return number_if(row->retained_bytes != 0, row->retained_bytes);
}

static struct cell instance_size(const struct row *row)
{
	return number_if(row_type(row) && !row_size_is_hidden(row) &&
	                         (row->instance_bytes || !row->figures.unsized_bytes),
	                 (int64_t)row->instance_bytes);
}

static struct cell best_size(const struct row *row)
{
	return number_if(row->advice.best_bytes && !row_size_is_hidden(row),
	                 (int64_t)row->advice.best_bytes);
}

static struct cell saving_bytes(const struct row *row)
{
	return number_if(true, row->advice.saving_bytes);
}

static struct cell advice(const struct row *row)
{
	return text_cell(row->advice.text);
}

static struct cell saving_is_upper_bound(const struct row *row)
{
	return number_if(true, advice_is_upper_bound(&row->advice));
}

static struct cell untouched_bytes(const struct row *row)
{
	return number_if(true, row->advice.untouched_bytes);
}

static struct cell min_requested(const struct row *row)
{
	return number_if(!row->figures.unsized_bytes, (int64_t)row->min_requested);
}

static struct cell max_requested(const struct row *row)
{
	return number_if(!row->figures.unsized_bytes, (int64_t)row->max_requested);
}

static struct cell size_asked(const struct row *row)
{
	return number_if(true, row->asked);
}

static struct cell sampling_error(const struct row *row)
{
	return number_if(true, sampling_error_bytes(row->sampling_variance));
}

static struct cell phase_saving_bytes(const struct row *row)
{
	return number_if(true, advice_phase_saving_bytes(&row->advice));
}

static struct cell growth_bytes(const struct row *row)
{
	return number_if(row->series && row->series->has_levels, series_growth_bytes(row->series));
}

static struct cell keeps_growing(const struct row *row)
{
	return number_if(growth_bytes(row).known, row->series && row->series->keeps_growing);
}

static struct cell findings(const struct row *row)
{
	return number_if(true, row->advice.findings.count);
}

#define PLACE_DATA false
#define PLACE_TABLES true
#define FIGURE_COLUMN(name, words, unit, basis, place, help) \
	{#name, words, COLUMN_##unit, name, .meaning = (help), .in_tables = PLACE_##place},

const struct column columns[] = {
        FIGURES(FIGURE_COLUMN)
        // Then what is not added up.
        COLUMN("function", "Site", TEXT, function),
        COLUMN("file", "File", TEXT, file),
        COLUMN("line", "Line", NUMBER, line),
        COLUMN("module", "Module", TEXT, module),
        COLUMN("type", "Type", TEXT, type),
        COLUMN("instance_size", "Instance", NUMBER, instance_size),
        COLUMN("saving_bytes", "Saves", BYTES, saving_bytes,
               .meaning =
                       "The fall in footprint if the advice is followed; < marks an upper bound"),
        COLUMN("advice", "Change", TEXT, advice),
        COLUMN("saving_is_upper_bound", "At most", FLAG, saving_is_upper_bound),
        COLUMN("untouched_bytes", "Untouched", BYTES, untouched_bytes),
        COLUMN("min_requested", "Smallest", NUMBER, min_requested),
        COLUMN("max_requested", "Largest", NUMBER, max_requested),
        COLUMN("size_asked", "Size asked", FLAG, size_asked),
        COLUMN("sampling_error_bytes", "Error", BYTES, sampling_error),
        COLUMN("owner", "Owner", TEXT, owner),
        COLUMN("retained_bytes", "Retained", BYTES, retained_bytes,
               .meaning = "The footprint of all that hangs from the owner"),
        COLUMN("phase_saving_bytes", "In its phase", BYTES, phase_saving_bytes),
        COLUMN("growth_bytes", "Growth", BYTES, growth_bytes,
               .meaning = "The rise in footprint from the first eighth of the run to the last"),
        COLUMN("keeps_growing", "Growing", FLAG, keeps_growing),
        COLUMN("findings", "Findings", FINDINGS, findings),
        COLUMN("best_size", "Best", NUMBER, best_size),
};
const size_t column_count = G_N_ELEMENTS(columns);

const struct column *column_named(const char *key)
{
	for (size_t i = 0; i < column_count; i++)
		if (g_str_equal(columns[i].key, key))
			return &columns[i];
	for (const struct column *column = block_columns; column->key; column++)
		if (g_str_equal(column->key, key))
			return column;
	g_assert_not_reached();
}

char *column_text(const struct column *column, const struct row *row)
{
	struct cell cell = column->cell(row);
	if (!cell.known || column->kind == COLUMN_TEXT)
		return safe_text(cell.text);
	switch (column->kind) {
	case COLUMN_COUNT:
		return count_text(cell.number);
	case COLUMN_BYTES:
		return bytes_text(cell.number);
	case COLUMN_FLAG:
		return g_strdup(cell.number ? "yes" : "");
	default:
		return g_strdup_printf("%" PRId64, cell.number);
	}
}
