#include "advice/advice.h"

#include "advice/shave.h"
#include "base/number_text.h"
#include "layout/reorder.h"

#include <inttypes.h>

// A saving puts its row above all those without one, so in a large heap it must be worth that.
#define SMALL_HEAP_BYTES 1000000
#define NOTABLE_PART 1000
#define ALWAYS_NOTABLE_BYTES 4096
#define MIN_SHAVED_BYTES 128
#define MIN_LARGE_BYTES 1024
#define LARGE_PART 100
#define ALWAYS_LARGE_BYTES 16384
#define TINY_BYTES 32
#define MIN_POOLED_BLOCKS 64
#define MIN_POOL_PART 3
#define MIN_SLACK_PART 16

struct adviser {
	const struct table *table;
	int64_t notable_bytes;
	int64_t large_bytes;
	GHashTable *type_savings; // type -> its int64_t over all rows; NULL when all are notable
};

G_GNUC_PRINTF(4, 5)
static struct advice advise(const struct table *table, enum advice_kind kind, int64_t saving,
                            const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return (struct advice){
	        .kind = kind,
	        .saving_bytes = saving,
	        .upper_bound = kind == ADVICE_POOL || kind == ADVICE_USE_SLACK,
	        .text = g_string_chunk_insert_const(table->strings, text),
	};
}

static bool is_notable(const struct adviser *adviser, int64_t bytes)
{
	return bytes >= MAX(adviser->notable_bytes, MIN_SHAVED_BYTES);
}

// What is speculative, or pays only elsewhere, has to be larger.
static bool is_large(const struct adviser *adviser, int64_t bytes)
{
	return bytes >= MAX(adviser->large_bytes, MIN_LARGE_BYTES);
}

static bool is_notable_type(const struct adviser *adviser, const struct type *type)
{
	if (!adviser->type_savings)
		return true;
	const int64_t *saving = g_hash_table_lookup(adviser->type_savings, type);
	return saving && *saving >= adviser->notable_bytes;
}

struct reordering {
	const struct type *type; // of the heaviest lot that can shrink; NULL when none can
	bool several;
	int64_t saving_bytes;
	bool notable;
};

static struct reordering reordering_of(const struct adviser *adviser, const struct row *row)
{
	struct reordering found = {0};
	uint64_t heaviest = 0;
	for (uint32_t i = 0; i < row->share_count; i++) {
		const struct typing *typing = row->shares[i].bucket->typing;
		if (!typing)
			continue;
		struct lot lot = lot_of(adviser->table, row->shares[i], NULL);
		uint64_t fewer = lot_reordered_bytes(adviser->table, lot);
		if (fewer * lot.blocks == 0)
			continue;
		int64_t saving = lot_saving(lot, fewer);
		found.several |= found.type && found.type != typing->type;
		found.saving_bytes += saving;
		found.notable |= saving > 0 && is_notable_type(adviser, typing->type);
		if (fewer * lot.blocks > heaviest) {
			heaviest = fewer * lot.blocks;
			found.type = typing->type;
		}
	}
	return found;
}

// Names the declaration to edit unless it is the row's own type: "reorder rec: 72 -> 48".
static char *reordering_text(const struct table *table, const struct row *row,
                             struct reordering found)
{
	const struct type *best = reorder_best(table->layouts, found.type);
	g_autoptr(GPtrArray) changed = reorder_changed_types(table->layouts, found.type);
	const struct type *edited = changed->len ? changed->pdata[changed->len - 1] : best;
	bool obvious = edited == best && row->typing && row->typing->type == found.type;
	return g_strdup_printf("reorder%s%s: %" PRIu64 " -> %" PRIu64 "%s", obvious ? "" : " ",
	                       obvious ? "" : edited->name, found.type->size, best->size,
	                       found.several ? ", and other types" : "");
}

static struct advice reorder_here(const struct adviser *adviser, const struct row *row,
                                  struct reordering found)
{
	g_autofree char *text = reordering_text(adviser->table, row, found);
	return advise(adviser->table, ADVICE_REORDER, found.saving_bytes, "%s", text);
}

static struct advice reorder_elsewhere(const struct adviser *adviser, const struct row *row,
                                       struct reordering found)
{
	const struct table *table = adviser->table;
	g_autofree char *text = reordering_text(table, row, found);
	bool saves = false;
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		int64_t saving = saving_by_reordering(table, row, &allocator_models[i]);
		saves |= saving > 0;
		if (saving == 0 || saving < adviser->notable_bytes)
			continue;
		g_autofree char *amount = bytes_text(saving);
		return advise(table, ADVICE_REORDER, 0, "%s saves nothing here, %s on %s", text,
		              amount, allocator_models[i].name);
	}
	if (saves)
		return (struct advice){0};
	return advise(table, ADVICE_REORDER, 0, "%s saves nothing on any allocator", text);
}

static struct advice trim_here(const struct adviser *adviser, const struct row *row)
{
	struct shave shave = shave_here(adviser->table, row);
	if (!is_notable(adviser, shave.saving_bytes))
		return (struct advice){0};
	return advise(adviser->table, ADVICE_SHAVE, shave.saving_bytes,
	              "shave %" PRIu64 " B: %" PRIu64 " -> %" PRIu64 "%s", shave.data_bytes,
	              shave.size, shave.size - shave.bytes,
	              shave.several ? ", and other sizes" : "");
}

static struct advice trim_elsewhere(const struct adviser *adviser, const struct row *row)
{
	struct shave shave = shave_elsewhere(adviser->table, row);
	if (!is_large(adviser, shave.saving_bytes - shave.saving_here_bytes))
		return (struct advice){0};
	g_autofree char *amount = bytes_text(shave.saving_bytes);
	return advise(adviser->table, ADVICE_SHAVE, 0, "%" PRIu64 " B less saves %s here, %s on %s",
	              shave.data_bytes, shave.saving_here_bytes ? "little" : "nothing", amount,
	              shave.model->name);
}

// Only the author knows whether a small record can spare a member, so this is an upper bound.
static struct advice drop_member(const struct adviser *adviser, const struct row *row)
{
	struct shave shave = shave_word(adviser->table, row);
	if (!is_large(adviser, shave.saving_bytes))
		return (struct advice){0};
	struct advice advice =
	        advise(adviser->table, ADVICE_SHAVE, shave.saving_bytes,
	               "shave %" PRIu64 " B: %" PRIu64 " -> %" PRIu64 ", if a member can go",
	               shave.data_bytes, shave.size, shave.size - shave.bytes);
	advice.upper_bound = true;
	return advice;
}

// The runtime must allocate each object, so those cannot be pooled.
static bool is_poolable(const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	return !bucket->asked && !(type && type->kind == TYPE_OBJC_CLASS);
}

static struct advice pool(const struct adviser *adviser, const struct row *row)
{
	struct figures tiny = {0};
	for (uint32_t i = 0; i < row->share_count; i++) {
		const struct bucket *bucket = row->shares[i].bucket;
		if (bucket->max_requested <= TINY_BYTES && is_poolable(bucket)) {
			struct figures figures =
			        table_share_figures(adviser->table, row->shares[i]);
			figures_add(&tiny, &figures, 1);
		}
	}
	int64_t waste = tiny.slack_bytes + tiny.overhead_bytes;
	if (tiny.blocks < MIN_POOLED_BLOCKS || waste < tiny.footprint_bytes / MIN_POOL_PART ||
	    tiny.footprint_bytes < row->figures.footprint_bytes / 2 || !is_large(adviser, waste))
		return (struct advice){0};
	return advise(adviser->table, ADVICE_POOL, waste, "store inline or pool");
}

static struct advice use_slack(const struct adviser *adviser, const struct row *row)
{
	int64_t slack = 0;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row->shares[i];
		if (share.bucket->resized && !share.bucket->asked)
			slack += MAX(
			        table_share_figures(adviser->table, share).slack_bytes -
			                lot_untouched_bytes(lot_of(adviser->table, share, NULL)),
			        0);
	}
	if (slack < row->figures.footprint_bytes / MIN_SLACK_PART || !is_large(adviser, slack))
		return (struct advice){0};
	return advise(adviser->table, ADVICE_USE_SLACK, slack,
	              "use the slack: grow to malloc_size");
}

static bool is_record(const struct row *row)
{
	return row->typing && row->typing->type && row->typing->shape == SHAPE_SINGLE;
}

// How a language's runtime sizes its own blocks is not the user's to change.
static bool is_runtime_detail(const struct row *row)
{
	static const char *const runtimes[] = {"libc.so", "ld-linux", "libobjc.so",
	                                       "libgnustep-base.so"};
	for (size_t i = 0; row->module && !is_record(row) && i < G_N_ELEMENTS(runtimes); i++)
		if (g_str_has_prefix(row->module->name, runtimes[i]))
			return true;
	return false;
}

// From the surest change to the most speculative, and only then those that would pay elsewhere.
static struct advice choose(const struct adviser *adviser, const struct row *row)
{
	struct reordering reordering = reordering_of(adviser, row);
	if (reordering.notable)
		return reorder_here(adviser, row, reordering);
	struct advice advice = {0};
	if (row->figures.footprint_bytes < adviser->notable_bytes || is_runtime_detail(row))
		return advice;
	// Tiny blocks that are not records are mostly text, whose length is not the code's choice.
	if (!is_record(row))
		advice = pool(adviser, row);
	if (!advice.text)
		advice = trim_here(adviser, row);
	if (!advice.text)
		advice = use_slack(adviser, row);
	if (!advice.text && is_record(row))
		advice = pool(adviser, row);
	if (!advice.text && reordering.type && reordering.saving_bytes == 0)
		advice = reorder_elsewhere(adviser, row, reordering);
	if (!advice.text)
		advice = drop_member(adviser, row);
	if (!advice.text)
		advice = trim_elsewhere(adviser, row);
	return advice;
}

static int64_t untouched_bytes(const struct table *table, const struct row *row)
{
	int64_t bytes = 0;
	for (uint32_t i = 0; row->figures.slack_bytes >= MIN_LARGE_BYTES && i < row->share_count;
	     i++)
		bytes += lot_untouched_bytes(lot_of(table, row->shares[i], NULL));
	return MIN(bytes, MAX(row->figures.slack_bytes, 0));
}

static struct advice advise_row(const struct adviser *adviser, const struct row *row)
{
	struct advice advice = choose(adviser, row);
	int64_t untouched = untouched_bytes(adviser->table, row);
	if (!advice.text && is_notable(adviser, untouched)) {
		g_autofree char *amount = bytes_text(untouched);
		advice = advise(adviser->table, ADVICE_NONE, 0,
		                "none: %s of slack is never touched", amount);
	}
	advice.untouched_bytes = untouched;
	return advice;
}

// One edit shrinks a type at all of its sites, so it is the sum that has to be notable.
static GHashTable *savings_by_type(const struct table *table)
{
	GHashTable *savings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = g_array_index(table->shares, struct share, i);
		if (!share.bucket->typing)
			continue;
		struct lot lot = lot_of(table, share, NULL);
		int64_t saving = lot_saving(lot, lot_reordered_bytes(table, lot));
		if (saving == 0)
			continue;
		gpointer type = (gpointer)share.bucket->typing->type;
		int64_t *sum = g_hash_table_lookup(savings, type);
		if (!sum) {
			sum = g_new0(int64_t, 1);
			g_hash_table_insert(savings, type, sum);
		}
		*sum += saving;
	}
	return savings;
}

void advice_fill(struct table *table)
{
	g_autoptr(GHashTable) type_savings = savings_by_type(table);
	int64_t heap_bytes = table->totals.footprint_bytes;
	struct adviser adviser = {
	        .table = table,
	        .notable_bytes = heap_bytes < SMALL_HEAP_BYTES
	                                 ? 0
	                                 : MIN(heap_bytes / NOTABLE_PART, ALWAYS_NOTABLE_BYTES),
	        .large_bytes = MIN(heap_bytes / LARGE_PART, ALWAYS_LARGE_BYTES),
	        .type_savings = type_savings,
	};
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		row->advice = advise_row(&adviser, row);
	}
}

struct advice advice_for_row(const struct table *table, const struct row *row)
{
	return advise_row(&(struct adviser){.table = table}, row);
}

int64_t advice_pooling_bound(const struct table *table, const struct row *row)
{
	if (row->figures.blocks < MIN_POOLED_BLOCKS || row->asked ||
	    !is_poolable(row->shares[0].bucket))
		return 0;
	int64_t waste = row->figures.slack_bytes + row->figures.overhead_bytes -
	                untouched_bytes(table, row);
	return waste >= row->figures.footprint_bytes / MIN_SLACK_PART ? waste : 0;
}
