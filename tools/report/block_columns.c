#include "analysis/type_label.h"
#include "base/number_text.h"
#include "report/columns.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>

#define STRAY_BYTES 0.8

// For one block. A mean is marked, unless few blocks stray from one size class.
static char *each_text(const struct row *row, int64_t bytes)
{
	int64_t blocks = row->figures.blocks;
	double mean = (double)bytes / (double)blocks;
	int64_t class = (int64_t)mean / 8 * 8;
	bool stray = row->min_requested == row->max_requested && mean - (double)class < STRAY_BYTES;
	int64_t each = stray && bytes % blocks ? class : llround(mean);
	bool mixed = (row->min_requested + 15) / 16 != (row->max_requested + 15) / 16;
	const char *mark = bytes && (mixed || (bytes % blocks && !stray)) ? "~" : "";
	g_autofree char *number =
	        each < 100000 ? g_strdup_printf("%" PRId64, each) : bytes_text(each);
	return g_strconcat(mark, number, NULL);
}

static char *request_label(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	// The 16-byte class is that of the object alone, so its hidden header is shown apart.
	const struct figures *figures = &row->figures;
	if (figures->unsized_bytes)
		return NULL;
	int64_t headers = figures_object_header_bytes(figures);
	if (headers > 0 && headers % figures->blocks == 0) {
		g_autofree char *payload = each_text(row, figures->requested_bytes - headers);
		return g_strdup_printf("%s+%" PRId64, payload, headers / figures->blocks);
	}
	if (row->min_requested < row->max_requested && row->max_requested < 1000)
		return g_strdup_printf("%" PRIu64 "-%" PRIu64, row->min_requested,
		                       row->max_requested);
	return each_text(row, row->figures.requested_bytes);
}

static char *each_footprint_bytes(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	return each_text(row, row->figures.footprint_bytes);
}

static char *each_round16_bytes(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	return row->figures.unsized_bytes ? NULL : each_text(row, row->figures.round16_bytes);
}

static char *number_label(const struct table *table, const struct row *row)
{
	return g_strdup_printf("%td", row - (const struct row *)table->rows->data + 1);
}

static char *error_label(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	return row->sampling_variance > 0 ? bytes_text(sampling_error_bytes(row->sampling_variance))
	                                  : NULL;
}

static char *site_label(G_GNUC_UNUSED const struct table *table, const struct row *row)
{
	return row->function ? text_site(row->function, row->frame) : NULL;
}

static struct cell waste_bytes(const struct row *row)
{
	return (struct cell){.known = true, .number = figures_waste_bytes(&row->figures)};
}

const struct column block_columns[] = {
        COLUMN("number", "#", NUMBER, NULL, .label = number_label),
        COLUMN("waste_bytes", "Waste", BYTES, waste_bytes,
               .meaning = "Padding, rounding and headers"),
        COLUMN("error", "+/-", BYTES, NULL, .label = error_label),
        COLUMN("site", "Site", TEXT, NULL, .label = site_label),
        COLUMN("short_type", "Type", TEXT, NULL, .label = type_label),
        COLUMN("block_request", "Request", NUMBER, NULL, .label = request_label),
        COLUMN("block_round16", "16-byte", NUMBER, NULL, .label = each_round16_bytes),
        COLUMN("block_footprint", "Costs", NUMBER, NULL, .label = each_footprint_bytes),
        {0},
};
