// One object of a row's class. The instance size, extra bytes and rounding add up to the 16-byte
// class, also where they are means.
#include "layout/objc_class.h"
#include "report/columns.h"

#include <inttypes.h>
#include <math.h>

// Unknown for a row that is not of objects. A row without any has the figure of a bare instance.
static struct cell each(const struct row *row, int64_t bytes, int64_t bare_bytes)
{
	const struct type *class = row_type(row);
	if (!class || objc_class_is_association(class) ||
	    !column_named("instance_size")->cell(row).known)
		return (struct cell){0};
	double blocks = (double)row->figures.blocks;
	return (struct cell){.known = true,
	                     .number = blocks ? llround((double)bytes / blocks) : bare_bytes};
}

static struct cell instance(const struct row *row)
{
	return each(row, (int64_t)row->instance_bytes * row->figures.blocks,
	            (int64_t)row->instance_bytes);
}

static struct cell extra(const struct row *row)
{
	const struct figures *all = &row->figures;
	if (all->unsized_bytes)
		return (struct cell){0};
	return each(row,
	            all->round16_bytes - all->slack16_bytes -
	                    (int64_t)row->instance_bytes * all->blocks,
	            0);
}

static struct cell class16(const struct row *row)
{
	if (row->figures.unsized_bytes)
		return (struct cell){0};
	return each(row, row->figures.round16_bytes, (int64_t)round16(row->instance_bytes));
}

static struct cell rounding(const struct row *row)
{
	struct cell cell = class16(row);
	cell.number -= instance(row).number + extra(row).number;
	return cell;
}

static struct cell padding(const struct row *row)
{
	return row->figures.blocks ? each(row, row->figures.padding_bytes, 0) : (struct cell){0};
}

// As the call answers: from the object's own address on.
static struct cell usable(const struct row *row)
{
	const struct figures *all = &row->figures;
	return all->blocks ? each(row, all->usable_bytes - figures_object_header_bytes(all), 0)
	                   : (struct cell){0};
}

#define MEAN_LABEL(cell) \
	static char *cell##_label(G_GNUC_UNUSED const struct table *table, const struct row *row) \
	{ \
		return mean_text(row, cell(row)); \
	}

static char *mean_text(const struct row *row, struct cell cell)
{
	bool is_mean = row->min_requested != row->max_requested && extra(row).number;
	return cell.known ? g_strdup_printf("%s%" PRId64, is_mean ? "~" : "", cell.number)
	                  : g_strdup("");
}

MEAN_LABEL(extra)
MEAN_LABEL(rounding)
MEAN_LABEL(class16)
MEAN_LABEL(usable)

const struct column class_columns[CLASS_COLUMN_COUNT] = {
        [CLASS_INSTANCE] = COLUMN("object_instance", "Instance", NUMBER, instance,
                                  .meaning = "class_getInstanceSize"),
        [CLASS_EXTRA] = COLUMN("object_extra", "+Extra", NUMBER, extra, .label = extra_label,
                               .meaning = "Asked for after each instance"),
        [CLASS_ROUNDING] =
                COLUMN("object_slack16", "+Rounding16", NUMBER, rounding, .label = rounding_label,
                       .meaning = "What rounding each object up to 16 bytes adds"),
        [CLASS_ROUND16] = COLUMN("object_round16", "=16-byte", NUMBER, class16,
                                 .label = class16_label, .meaning = "Each object's 16-byte class"),
        [CLASS_PADDING] = COLUMN("object_padding", "Padding", NUMBER, padding,
                                 .meaning = "Holes and tail padding inside each instance"),
        [CLASS_USABLE] =
                COLUMN("object_usable", "malloc_size", NUMBER, usable, .label = usable_label,
                       .meaning = "What malloc_size says of each object"),
};
