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

#define FIGURE(name) \
	static struct cell name(const struct row *row) \
	{ \
		return number_if(true, row->figures.name); \
	}

FIGURE(blocks)
FIGURE(requested_bytes)
FIGURE(round16_bytes)
FIGURE(slack16_bytes)
FIGURE(usable_bytes)
FIGURE(slack_bytes)
FIGURE(overhead_bytes)
FIGURE(footprint_bytes)
FIGURE(typed_bytes)
FIGURE(short_lived_blocks)

static struct cell padding_bytes(const struct row *row)
{
	const struct figures *figures = &row->figures;
	bool known = figures->typed_bytes || figures->padding_bytes || !figures->footprint_bytes;
	return number_if(known, figures->padding_bytes);
}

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

static struct cell instance_size(const struct row *row)
{
	return number_if(row->typing && row->typing->type, (int64_t)row->instance_bytes);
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
	return number_if(true, row->advice.upper_bound);
}

static struct cell untouched_bytes(const struct row *row)
{
	return number_if(true, row->advice.untouched_bytes);
}

static struct cell min_requested(const struct row *row)
{
	return number_if(true, (int64_t)row->min_requested);
}

static struct cell max_requested(const struct row *row)
{
	return number_if(true, (int64_t)row->max_requested);
}

static struct cell size_asked(const struct row *row)
{
	return number_if(true, row->asked);
}

static struct cell sampling_error(const struct row *row)
{
	return number_if(true, sampling_error_bytes(row->sampling_variance));
}

const struct column columns[] = {
        {"blocks", "Blocks", COLUMN_COUNT, blocks},
        {"requested_bytes", "Requested", COLUMN_BYTES, requested_bytes},
        {"round16_bytes", "16-byte", COLUMN_BYTES, round16_bytes},
        {"slack16_bytes", "Waste16", COLUMN_BYTES, slack16_bytes},
        {"usable_bytes", "Usable", COLUMN_BYTES, usable_bytes},
        {"slack_bytes", "Slack", COLUMN_BYTES, slack_bytes},
        {"overhead_bytes", "Headers", COLUMN_BYTES, overhead_bytes},
        {"footprint_bytes", "Footprint", COLUMN_BYTES, footprint_bytes},
        {"padding_bytes", "Padding", COLUMN_BYTES, padding_bytes},
        {"typed_bytes", "Typed", COLUMN_BYTES, typed_bytes},
        {"short_lived_blocks", "Short-lived", COLUMN_COUNT, short_lived_blocks},
        {"function", "Site", COLUMN_TEXT, function},
        {"file", "File", COLUMN_TEXT, file},
        {"line", "Line", COLUMN_NUMBER, line},
        {"module", "Module", COLUMN_TEXT, module},
        {"type", "Type", COLUMN_TEXT, type},
        {"instance_size", "Instance", COLUMN_NUMBER, instance_size},
        {"saving_bytes", "Saves", COLUMN_BYTES, saving_bytes},
        {"advice", "Change", COLUMN_TEXT, advice},
        {"saving_is_upper_bound", "At most", COLUMN_FLAG, saving_is_upper_bound},
        {"untouched_bytes", "Untouched", COLUMN_BYTES, untouched_bytes},
        {"min_requested", "Smallest", COLUMN_NUMBER, min_requested},
        {"max_requested", "Largest", COLUMN_NUMBER, max_requested},
        {"size_asked", "Size asked", COLUMN_FLAG, size_asked},
        {"sampling_error_bytes", "Error", COLUMN_BYTES, sampling_error},
};
const size_t column_count = G_N_ELEMENTS(columns);

const struct column *column_named(const char *key)
{
	for (size_t i = 0; i < column_count; i++)
		if (g_str_equal(columns[i].key, key))
			return &columns[i];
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
