#include "capture/raw_origin.h"

#include "base/failure.h"
#include "base/identity.h"
#include "base/key_sort.h"
#include "capture/bounds.h"
#include "model/borrowing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_IDS (RAW_CHUNK_BYTES / RAW_ID_UNIT)
#define MAX_GENERATIONS 10000
// Fewer buckets are not worth sharing.
#define MIN_LENT_BUCKETS 64

// A bucket of an ancestor, with its present counts.
struct origin_bucket {
	uint64_t id;
	struct raw_key key; // the node becomes a stack
	uint32_t live;
	uint32_t wide; // 1 + the index of its first live byte count; 0 for a narrow bucket
	bool was_live;
};

// Each array is sorted by the 64 bits that its items begin with.
struct origin {
	struct raw_reader reader; // first: a child's reader points to it
	GArray *buckets;          // struct origin_bucket
	GArray *live_bytes;       // uint64_t; in no order
	GArray *saved_counts;     // struct raw_saved_count
	GArray *by_stack;         // a stack and the index of a bucket that was ever live
	GArray *changes;          // a fork's number and a stack whose counts differ at the next one

	// The child that others borrow from.
	struct process *lender;
	struct raw_origin lenders_fork;
	GArray *lenders_stacks; // uint64_t; those that it changed itself
};

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static uint64_t word_at(GArray *array, guint index)
{
	return *(const uint64_t *)(array->data + (size_t)index * g_array_get_element_size(array));
}

static guint first_from(GArray *array, uint64_t word)
{
	guint low = 0;
	for (guint high = array->len; low < high;) {
		guint middle = low + (high - low) / 2;
		if (word_at(array, middle) < word)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static GArray *words_new(void)
{
	return g_array_new(false, false, sizeof(uint64_t));
}

static void words_add(GArray *words, uint64_t word)
{
	g_array_append_val(words, word);
}

static void words_make_set(GArray *words)
{
	key_sort(words, NULL);
	guint kept = 0;
	for (guint i = 0; i < words->len; i++)
		if (!kept || word_at(words, i) != word_at(words, kept - 1))
			g_array_index(words, uint64_t, kept++) = word_at(words, i);
	g_array_set_size(words, kept);
}

static struct origin_bucket *bucket_at(const struct origin *origin, guint index)
{
	return &g_array_index(origin->buckets, struct origin_bucket, index);
}

static void origin_free(void *data)
{
	struct origin *origin = data;
	raw_file_free(origin->reader.file);
	raw_reader_clear(&origin->reader);
	g_array_unref(origin->buckets);
	g_array_unref(origin->live_bytes);
	g_array_unref(origin->saved_counts);
	g_array_unref(origin->by_stack);
	g_array_unref(origin->changes);
	g_array_unref(origin->lenders_stacks);
	g_free(origin);
}

static bool collect(void *context, uint32_t id, const struct raw_bucket *raw,
                    const struct raw_byte_tally *bytes, GError **error)
{
	struct origin *origin = context;
	struct origin_bucket bucket = {id, raw->key, raw->live,
	                               bytes ? origin->live_bytes->len + 1 : 0, raw->live || bytes};
	for (int measure = 0; bytes && measure < RAW_MEASURES; measure++)
		words_add(origin->live_bytes, bytes[measure].live);
	return g_array_append_val(origin->buckets, bucket)->len <= RAW_MAX_BYTES / sizeof(*raw) ||
	       fail_too_large(error);
}

// NULL in a damaged file, or for a bucket that a running process made after they were read.
static struct origin_bucket *bucket_with_counter(const struct origin *origin, uint32_t counter)
{
	guint after = first_from(origin->buckets, (uint64_t)counter + 1);
	return after ? bucket_at(origin, after - 1) : NULL;
}

static void collect_saved_counts(struct origin *origin)
{
	const GPtrArray *chunks = origin->reader.file->chunks;
	for (guint i = 0; i < chunks->len; i++) {
		const struct raw_copy *copy = chunks->pdata[i];
		if (copy && copy->header.kind == RAW_CHUNK_SAVED_COUNTS)
			g_array_append_vals(origin->saved_counts, &copy->header + 1,
			                    (copy->header.used_bytes - sizeof(copy->header)) /
			                            sizeof(struct raw_saved_count));
	}
	key_sort(origin->saved_counts, NULL);
}

static bool index_buckets(struct origin *origin, GError **error)
{
	const struct raw_saved_count *saved = (const void *)origin->saved_counts->data;
	for (guint i = 0; i < origin->saved_counts->len; i++) {
		struct origin_bucket *bucket = bucket_with_counter(origin, saved[i].counter);
		if (bucket && saved[i].live)
			bucket->was_live = true;
	}
	for (guint i = 0; i < origin->buckets->len; i++) {
		struct raw_key *key = &bucket_at(origin, i)->key;
		if (!bucket_at(origin, i)->was_live)
			continue;
		if (!raw_stack_of(&origin->reader, key->node, &key->node, error))
			return false;
		words_add(origin->by_stack, pair(key->node, i));
	}
	for (guint i = 0; i < origin->saved_counts->len; i++) {
		const struct origin_bucket *bucket = bucket_with_counter(origin, saved[i].counter);
		if (bucket && bucket->was_live)
			words_add(origin->changes, pair(saved[i].last_fork, bucket->key.node));
	}
	key_sort(origin->by_stack, NULL);
	key_sort(origin->changes, NULL);
	return true;
}

static struct raw_file *open_origin(const char *path, const struct raw_origin *wanted)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;
	bool regular =
	        descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
	g_autoptr(RawFile) file = regular ? raw_file_open(descriptor, NULL) : NULL;
	if (file && memcmp(file->header.magic, RAW_MAGIC, sizeof(RAW_MAGIC)) == 0 &&
	    file->header.pid == wanted->pid && file->header.start_unix_ns == wanted->start_unix_ns)
		return g_steal_pointer(&file);
	if (descriptor >= 0)
		close(descriptor);
	return NULL;
}

// A running parent may have forked again since it was read.
static bool covers(const struct origin *origin, const struct raw_origin *wanted)
{
	const struct raw_header *header = &origin->reader.file->header;
	return header->pid == wanted->pid && header->start_unix_ns == wanted->start_unix_ns &&
	       (wanted->fork_number ? wanted->fork_number <= header->fork_count
	                            : header->flags & RAW_EXITED);
}

static bool link_origin(struct raw_reader *reader, const char *folder, int generations,
                        GError **error);

static struct origin *load(struct catalog *catalog, const struct raw_origin *wanted,
                           const char *folder, int generations, GError **error)
{
	g_autofree char *path = g_build_filename(folder, wanted->file_name, NULL);
	struct raw_file *file = strchr(wanted->file_name, '/') ? NULL : open_origin(path, wanted);
	if (!file) {
		fail(error,
		     "this forked child continues the capture of process %u, which is not %s; put "
		     "it back there, and use heapslack merge to make one file of both",
		     wanted->pid, path);
		return NULL;
	}
	struct origin *origin = g_new(struct origin, 1);
	*origin = (struct origin){
	        .reader = raw_reader_new(catalog, file),
	        .buckets = g_array_new(false, false, sizeof(struct origin_bucket)),
	        .live_bytes = words_new(),
	        .saved_counts = g_array_new(false, false, sizeof(struct raw_saved_count)),
	        .by_stack = words_new(),
	        .changes = words_new(),
	        .lenders_stacks = words_new(),
	};
	bool read = raw_file_load(file, collect, origin, error);
	close(file->descriptor);
	collect_saved_counts(origin);
	if (!read || !link_origin(&origin->reader, folder, generations + 1, error) ||
	    !raw_notes_read(&origin->reader, error) || !index_buckets(origin, error)) {
		origin_free(origin);
		return NULL;
	}
	g_ptr_array_set_free_func(catalog->origins, origin_free);
	g_ptr_array_add(catalog->origins, origin);
	return origin;
}

static bool link_origin(struct raw_reader *reader, const char *folder, int generations,
                        GError **error)
{
	const struct raw_origin *wanted = &reader->file->header.origin;
	if (!wanted->first_chunk)
		return true;
	if (generations == MAX_GENERATIONS)
		return fail_damaged(error, "its chain of parents does not end");
	uintptr_t *slot =
	        IDENTITY_SLOT(reader->catalog->latest_origins, wanted->pid, wanted->start_unix_ns);
	struct origin *origin = (struct origin *)*slot;
	if (!origin || !covers(origin, wanted))
		origin = load(reader->catalog, wanted, folder, generations, error);
	if (!origin)
		return false;
	*IDENTITY_SLOT(reader->catalog->latest_origins, wanted->pid, wanted->start_unix_ns) =
	        (uintptr_t)origin;
	reader->origin = &origin->reader;
	reader->file->origin = origin->reader.file;
	return true;
}

bool raw_origin_find(struct raw_reader *reader, const char *path, GError **error)
{
	// Only the last part is resolved: /proc/PID/root leads where its target does not.
	g_autofree char *target =
	        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
	g_autofree char *folder = g_path_get_dirname(target ?: path);
	return link_origin(reader, folder, 0, error);
}

static uint64_t count_at_fork(const struct origin *origin, uint32_t counter, uint32_t fork_number,
                              uint64_t present)
{
	guint index = first_from(origin->saved_counts, pair(counter, fork_number));
	if (index == origin->saved_counts->len)
		return present;
	const struct raw_saved_count *saved =
	        &g_array_index(origin->saved_counts, struct raw_saved_count, index);
	return saved->counter == counter ? saved->live : present;
}

static bool inherit_bucket(struct tallies *all, const struct origin *origin,
                           const struct raw_origin *fork, guint index, GError **error)
{
	const struct origin_bucket *bucket = bucket_at(origin, index);
	uint32_t id = (uint32_t)bucket->id;
	if (id / CHUNK_IDS >= fork->counted_chunks)
		return true;
	// Its epoch is odd, so that it is as live at the child's peak as at its end.
	struct raw_wide_bucket then = {.blocks = {.key = bucket->key, .epoch = 1}};
	then.blocks.live = (uint32_t)count_at_fork(origin, id, fork->fork_number, bucket->live);
	for (int measure = 0; bucket->wide && measure < RAW_MEASURES; measure++)
		then.bytes[measure].live =
		        count_at_fork(origin, raw_byte_counter(id, measure), fork->fork_number,
		                      word_at(origin->live_bytes, bucket->wide - 1 + measure));
	return tallies_add(all, id, &then.blocks, bucket->wide ? then.bytes : NULL, error);
}

// The stacks from the first up to the last, from the origin and from all that it inherited.
static bool inherit_stacks(struct tallies *all, const struct raw_reader *child, uint32_t first,
                           uint32_t last, GError **error)
{
	for (; child->origin && child->file->header.origin.fork_number; child = child->origin) {
		const struct origin *origin = (const struct origin *)child->origin;
		GArray *by_stack = origin->by_stack;
		for (guint i = first_from(by_stack, pair(first, 0));
		     i < by_stack->len && word_at(by_stack, i) >> 32 <= last; i++)
			if (!inherit_bucket(all, origin, &child->file->header.origin,
			                    (uint32_t)word_at(by_stack, i), error))
				return false;
	}
	return true;
}

// Adds the stacks in which the lender differs from what was inherited at that fork. Returns false
// if they are so many that borrowing would save little.
static bool add_differences(GArray *stacks, const struct origin *origin,
                            const struct raw_origin *fork)
{
	const struct raw_origin *other = &origin->lenders_fork;
	guint change =
	        first_from(origin->changes, pair(MIN(fork->fork_number, other->fork_number), 0));
	guint changes_end =
	        first_from(origin->changes, pair(MAX(fork->fork_number, other->fork_number), 0));
	guint bucket =
	        first_from(origin->buckets,
	                   (uint64_t)MIN(fork->counted_chunks, other->counted_chunks) * CHUNK_IDS);
	guint buckets_end =
	        first_from(origin->buckets,
	                   (uint64_t)MAX(fork->counted_chunks, other->counted_chunks) * CHUNK_IDS);
	guint lent_buckets = origin->lender->buckets->len;
	if (changes_end - change > 16 * lent_buckets)
		return false;
	words_make_set(stacks);
	guint own_count = stacks->len;
	for (; change < changes_end; change++)
		words_add(stacks, (uint32_t)word_at(origin->changes, change));
	for (; bucket < buckets_end; bucket++)
		if (bucket_at(origin, bucket)->was_live)
			words_add(stacks, bucket_at(origin, bucket)->key.node);
	g_array_append_vals(stacks, origin->lenders_stacks->data, origin->lenders_stacks->len);
	words_make_set(stacks);
	return stacks->len - own_count <= lent_buckets / 4;
}

static GArray *stacks_of(const struct tallies *all)
{
	GArray *stacks = words_new();
	for (guint i = 0; i < all->tallies->len; i++)
		words_add(stacks, g_array_index(all->tallies, struct tally, i).stack);
	return stacks;
}

static bool inherit_whole(struct raw_reader *reader, struct tallies *all, GError **error)
{
	struct origin *origin = (struct origin *)reader->origin;
	g_autoptr(GArray) own_stacks = stacks_of(all);
	guint own_count = all->tallies->len;
	if (!inherit_stacks(all, reader, 0, UINT32_MAX, error))
		return false;
	// Lenders are never added up with others, so they must leave room.
	size_t lent_buckets = reader->catalog->lent_buckets + all->tallies->len;
	if (all->tallies->len - own_count < MIN_LENT_BUCKETS || lent_buckets > LIMIT_BUCKETS / 4)
		return true;
	reader->catalog->lent_buckets = lent_buckets;
	reader->process->lends = true;
	origin->lender = reader->process;
	origin->lenders_fork = reader->file->header.origin;
	words_make_set(own_stacks);
	g_array_unref(origin->lenders_stacks);
	origin->lenders_stacks = g_steal_pointer(&own_stacks);
	return true;
}

bool raw_origin_inherit(struct raw_reader *reader, struct tallies *all, GError **error)
{
	const struct origin *origin = (const struct origin *)reader->origin;
	const struct raw_origin *fork = &reader->file->header.origin;
	if (!origin || !fork->fork_number)
		return true;
	g_autoptr(GArray) stacks = stacks_of(all);
	if (!origin->lender || !add_differences(stacks, origin, fork))
		return inherit_whole(reader, all, error);
	for (guint i = 0; i < stacks->len; i++) {
		uint32_t stack = (uint32_t)word_at(stacks, i);
		if (!inherit_stacks(all, reader, stack, stack, error))
			return false;
	}
	process_borrow(reader->process, origin->lender, stacks);
	return true;
}
