// The analysis that every command and format draws on: a profile's buckets, grouped into rows.
#pragma once

#include "analysis/figures.h"
#include "analysis/finding.h"
#include "analysis/query.h"
#include "analysis/series.h"
#include "model/call.h"

struct layouts;
struct sites;

// Where one of the buckets that a share stands for was allocated.
struct bucket_stack {
	uint32_t stack;
	struct call site;
};

// A bucket's part in a row, and that of the buckets which differ from it only in their stacks.
struct share {
	const struct process *process;
	const struct bucket *bucket;
	const struct holding *holding;     // if the bucket was cut by owner; else NULL
	const struct bucket_stack *stacks; // the bucket's own first; none outside a table's rows
	uint32_t bucket_count;
};

// How many buckets it stands for.
static inline uint32_t share_weight(struct share share)
{
	return MAX(share.bucket_count, 1);
}

struct row {
	struct figures figures;
	// What all of the row's blocks have in common; NULL otherwise.
	const struct location *location;
	const struct frame *frame;
	const struct module *module;
	const struct typing *typing;
	const char *function;    // the frame's, or module+offset
	const char *type_name;   // "rec", "char[]"
	const char *owner;       // of most of its blocks
	int64_t retained_bytes;  // BY_OWNER only: with all that hangs from it
	uint64_t instance_bytes; // of the typing's type, under the table's model
	uint32_t stack;          // BY_STACK only
	uint64_t min_requested;
	uint64_t max_requested;
	bool asked;
	bool is_member;           // BY_OWNER only: the owner is no global or stack
	double sampling_variance; // of the footprint
	struct advice advice;
	struct series *series; // NULL unless it is one of the largest rows of one process
	uint32_t timeline_row; // 1 + its index in the timeline's rows; or 0
	GArray *lots;          // while advice is sought, what lots_gather() found; else NULL
	const struct share *shares;
	uint32_t share_count;
	const struct row *before, *after; // in a diff; NULL on the side that lacks the row
	const struct finding *followed; // in a diff: the earlier finding that was acted on; or NULL
	int64_t obtained_bytes;         // by it, where the row alone does not tell
};

static inline const struct type *row_type(const struct row *row)
{
	return row->typing ? row->typing->type : NULL;
}

static inline size_t row_bucket_count(const struct row *row)
{
	size_t count = 0;
	for (uint32_t i = 0; i < row->share_count; i++)
		count += row->shares[i].bucket_count;
	return count;
}

static inline bool row_size_is_hidden(const struct row *row)
{
	return row_type(row) && row_type(row)->size_source == SIZE_HIDDEN;
}

// One instance of a known type, and nothing else.
static inline bool typing_is_record(const struct typing *typing)
{
	return typing && typing->type && typing->shape == SHAPE_SINGLE;
}

// A record cannot grow into its rounding: who asks for its size only keeps count.
static inline bool bucket_may_use_rounding(const struct bucket *bucket)
{
	return (bucket->asked || bucket->unsized) && !typing_is_record(bucket->typing);
}

static inline bool row_may_use_rounding(const struct row *row)
{
	return row->asked && !typing_is_record(row->typing);
}

enum note_level {
	NOTE_LOSS,    // something was not recorded
	NOTE_WARNING, // the figures are not quite what they seem
	NOTE_REMARK,
};

struct note {
	enum note_level level;
	const char *kind; // as in JSON
	const char *text; // without its full stop; not yet safe to print
};

// What the table's blocks are, whatever rows they are in.
struct census {
	int64_t stacks;
	int64_t cut_stacks;
	int64_t objects;              // of Objective-C classes
	int64_t taggable_blocks;      // that Apple would keep in tagged pointers
	const struct share *gnu_only; // what an Apple model leaves out
	uint32_t gnu_only_count;
	int64_t gnu_only_bytes;       // its measured footprint
	int64_t peak_footprint_bytes; // of the selected processes, whatever the view, model and
	                              // filter
	// The module whose symbols would name most sites; NULL when sites are well named.
	const struct module *unnamed_module;
};

// The moment that is the highest once the advice is followed.
struct next_peak {
	uint32_t point;                      // of the timeline
	int64_t phase_saving_bytes;          // what the advice takes from the peak's own phase
	int64_t saving_bytes;                // and from the peak of the whole run
	int64_t gain_bytes[CERTAINTY_COUNT]; // what each certainty adds to that of the surer ones
};

struct table {
	const struct profile *profile;
	struct query query;
	const char *allocator;
	bool measured;
	bool complete;
	bool is_walked;       // its processes had no agent, so a type and an owner stand for a site
	GArray *notes;        // struct note, the gravest first
	GPtrArray *processes; // const struct process: the selected ones
	GPtrArray *wrappers;  // const char: the folded functions; named and heavy ones first
	struct figures totals;
	double sampling_variance; // of the total footprint
	GArray *rows;             // struct row, in the query's order
	struct findings findings; // for the processes as a whole
	GStringChunk *strings;
	GPtrArray *memory;    // other blocks that are freed with the table
	GArray *shares;       // struct share: those of every row, then any that a model made free
	GArray *whole_shares; // the same in their first order, and not cut by owner
	struct timeline *timeline;   // or NULL
	struct next_peak *next_peak; // NULL unless it limits the savings
	struct census census;
	struct sites *sites;
	GHashTable *member_uses; // for inside_member_uses()
	GHashTable *short_names; // for type_label()
	GHashTable *array_names; // for table_type_name()
	struct layouts *layouts;
};

// An empty table. The profile must outlive it.
struct table *table_new(const struct profile *profile, const struct query *query);
void table_free(struct table *table);
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

static inline enum audit table_audit(const struct table *table)
{
	return table->processes->len ? ((struct process *)table->processes->pdata[0])->audit
	                             : AUDIT_NONE;
}

bool table_selects(const struct table *table, const struct process *process);

// Whether the view is of processes that were still running.
bool table_is_now(const struct table *table);
// "at the peak", "at exit", "now" or "over the run".
const char *table_moment(const struct table *table);

// For loops over shares, whose buckets lie scattered: also starts to fetch a later one, and the
// contents of one that has arrived.
static inline struct share share_in(const struct share *shares, size_t index, size_t count)
{
	bucket_prefetch(shares[MIN(index + BUCKETS_AHEAD, count - 1)].bucket);
	struct share nearer = shares[MIN(index + BUCKETS_AHEAD / 2, count - 1)];
	const char *contents =
	        (const char *)process_contents(nearer.process, nearer.bucket, VIEW_PEAK);
	if (contents) {
		__builtin_prefetch(contents);
		__builtin_prefetch(contents + sizeof(struct bucket_contents) - 1);
	}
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

void table_add_note(struct table *table, enum note_level level, const char *kind,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
// The first note of that kind; or NULL.
const struct note *table_find_note(const struct table *table, const char *kind);
// NULL past the last of the losses and warnings.
const struct note *table_warning(const struct table *table, size_t index);

// The bucket's innermost frame that is not a wrapper. Its callers are the rest of the stack.
struct call table_site(const struct table *table, const struct bucket *bucket);
// The function, or module+offset, or a name for a root. Valid while the table lives.
const char *table_call_name(const struct table *table, struct call call);

// "rec" or "char[]"; NULL when unknown. Equal names have one pointer.
const char *table_type_name(const struct table *table, const struct bucket *bucket);

// Half the width of the 95% interval.
int64_t sampling_error_bytes(double variance);
