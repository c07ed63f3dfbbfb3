// The analysis that every command and format draws on: a profile's buckets, grouped into rows.
#pragma once

#include "model/call.h"

struct allocator_model;
struct layouts;
struct sites;

enum grouping {
	BY_SITE,
	BY_TYPE,
	BY_CLASS,
	BY_SIZE,
	BY_MODULE,
	BY_STACK,
	GROUPING_COUNT
};

// As on the command line; each list ends with NULL.
extern const char *const grouping_names[];
extern const char *const view_names[];

struct query {
	enum grouping by;
	enum view view;
	const struct allocator_model *model; // NULL for measured figures
	const char *process;                 // a pid, a name or "all"; NULL for the largest peak
	const char *filter;
	char **fold; // further wrapper names
	bool no_fold;
};

// Signed, as a diff holds differences.
struct figures {
	int64_t blocks;
	int64_t requested_bytes;
	int64_t round16_bytes;
	int64_t slack16_bytes;
	int64_t usable_bytes;
	int64_t slack_bytes;
	int64_t overhead_bytes;
	int64_t footprint_bytes;
	int64_t padding_bytes; // of the typed blocks
	int64_t typed_bytes;   // footprint of the blocks whose type is known
	int64_t short_lived_blocks;
};

// A bucket's part in a row.
struct share {
	const struct process *process;
	const struct bucket *bucket;
};

enum advice_kind {
	ADVICE_NONE,
	ADVICE_REORDER,
	ADVICE_SHAVE,
	ADVICE_USE_SLACK,
	ADVICE_POOL,
};

struct advice {
	enum advice_kind kind;
	int64_t saving_bytes;
	bool upper_bound;
	int64_t untouched_bytes; // whole pages of slack; never part of the saving
	const char *text;        // NULL when there is none
};

struct row {
	struct figures figures;
	// What all of the row's blocks have in common; NULL otherwise.
	const struct location *location;
	const struct frame *frame;
	const struct module *module;
	const struct typing *typing;
	const char *function;    // the frame's, or module+offset
	const char *type_name;   // "rec", "char[]"
	uint64_t instance_bytes; // of the typing's type, under the table's model
	uint32_t stack;          // BY_STACK only
	uint64_t min_requested;
	uint64_t max_requested;
	bool asked;
	double sampling_variance; // of the footprint
	struct advice advice;
	const struct share *shares;
	uint32_t share_count;
	const struct row *before, *after; // in a diff; NULL on the side that lacks the row
};

#define CYCLES_FOLDED_NOTE \
	"there were very many stacks, so some leave out the frames between a function and its " \
	"outermost call"

// What the table's blocks are, whatever rows they are in.
struct census {
	int64_t stacks;
	int64_t cut_stacks;
	bool cycles_folded;
	int64_t objects;              // of Objective-C classes
	int64_t peak_footprint_bytes; // of the selected processes, whatever the view, model and
	                              // filter
	// The module whose symbols would name most sites; NULL when sites are well named.
	const struct module *unnamed_module;
};

struct table {
	const struct profile *profile;
	struct query query;
	const char *allocator;
	bool measured;
	bool complete;
	GPtrArray *warnings;  // const char
	GPtrArray *processes; // const struct process: the selected ones
	GPtrArray *wrappers;  // const char: the folded functions; named and heavy ones first
	struct figures totals;
	double sampling_variance; // of the total footprint
	GArray *rows; // struct row: at the peak by saving and then footprint, else by footprint
	GStringChunk *strings;
	GArray *shares; // struct share: those of every row, then any that a model made free
	struct census census;
	struct sites *sites;
	GHashTable *array_names; // for table_type_name()
	struct layouts *layouts;
};

// The rows have no advice yet. The profile must outlive the table.
struct table *table_build(const struct profile *profile, const struct query *query, GError **error);
// The same blocks in other rows, for less than a new table costs.
struct table *table_regroup(const struct table *table, enum grouping by);
void table_free(struct table *table);
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

bool table_selects(const struct table *table, const struct process *process);

// For loops over shares, whose buckets lie scattered: also starts to fetch a later one.
static inline struct share share_in(const struct share *shares, size_t index, size_t count)
{
	bucket_prefetch(shares[MIN(index + BUCKETS_AHEAD, count - 1)].bucket);
	return shares[index];
}

static inline struct share row_share(const struct row *row, size_t index)
{
	return share_in(row->shares, index, row->share_count);
}

static inline struct share table_share(const struct table *table, size_t index)
{
	return share_in((const void *)table->shares->data, index, table->shares->len);
}

// Puts the rows back in order after their advice or figures changed.
void table_sort(struct table *table);

// Under the table's view and allocator model.
struct figures table_share_figures(const struct table *table, struct share share);
// The bucket's innermost frame that is not a wrapper. Its callers are the rest of the stack.
struct call table_site(const struct table *table, const struct bucket *bucket);
// The function, or module+offset, or a name for a root. Valid while the table lives.
const char *table_call_name(const struct table *table, struct call call);

// "rec" or "char[]"; NULL when unknown. Equal names have one pointer.
const char *table_type_name(const struct table *table, const struct bucket *bucket);

// Half the width of the 95% interval.
int64_t sampling_error_bytes(double variance);

// The Objective-C runtime's hidden headers: what was requested beyond the payload.
static inline int64_t figures_object_header_bytes(const struct figures *figures)
{
	return figures->requested_bytes - (figures->round16_bytes - figures->slack16_bytes);
}

// Adds sign (1 or -1) times the figures.
static inline void figures_add(struct figures *sum, const struct figures *figures, int sign)
{
	sum->blocks += sign * figures->blocks;
	sum->requested_bytes += sign * figures->requested_bytes;
	sum->round16_bytes += sign * figures->round16_bytes;
	sum->slack16_bytes += sign * figures->slack16_bytes;
	sum->usable_bytes += sign * figures->usable_bytes;
	sum->slack_bytes += sign * figures->slack_bytes;
	sum->overhead_bytes += sign * figures->overhead_bytes;
	sum->footprint_bytes += sign * figures->footprint_bytes;
	sum->padding_bytes += sign * figures->padding_bytes;
	sum->typed_bytes += sign * figures->typed_bytes;
	sum->short_lived_blocks += sign * figures->short_lived_blocks;
}
