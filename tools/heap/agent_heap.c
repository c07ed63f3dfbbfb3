#include "heap/agent_heap.h"

#include "base/failure.h"
#include "base/order.h"
#include "base/word_map.h"
#include "common/shadow_format.h"
#include "heap/account.h"
#include "heap/reading.h"
#include "heap/window.h"
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_REGIONS 4096
#define MAX_RANGES (1 << 24)
#define PLANES (CELL_WORD_MASK + 1)
#define LEAF_BYTES (SHADOW_PLANE_CELLS * sizeof(uint32_t))
#define CACHED_GROUPS 256

static bool peek(uint32_t pid, uint64_t address, void *buffer, size_t bytes)
{
	return memory_peek(pid, address, buffer, bytes) == bytes;
}

bool agent_identity_read(const char *raw_path, struct agent_identity *identity)
{
	struct raw_header header;
	size_t bytes = offsetof(struct raw_header, allocator);
	int descriptor = open(raw_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_read = read(descriptor, &header, bytes) == (ssize_t)bytes &&
	               memcmp(header.magic, RAW_MAGIC, sizeof(RAW_MAGIC)) == 0;
	close(descriptor);
	if (is_read)
		*identity =
		        (struct agent_identity){header.pid, header.start_unix_ns, header.directory};
	return is_read && header.directory;
}

bool agent_find(struct agent_identity identity, struct agent *agent, GError **error)
{
	agent->pid = identity.pid;
	uint64_t header_address = 0;
	// Only the header's first fields are needed.
	g_autofree struct raw_header *header = g_new0(struct raw_header, 1);
	errno = 0;
	bool found =
	        peek(identity.pid, identity.directory, &agent->directory,
	             sizeof(agent->directory)) &&
	        agent->directory.version == READER_PROTOCOL_VERSION &&
	        agent->directory.plane_mask <= CELL_WORD_MASK &&
	        peek(identity.pid, agent->directory.header, &header_address,
	             sizeof(header_address)) &&
	        peek(identity.pid, header_address, header, offsetof(struct raw_header, program)) &&
	        header->start_unix_ns == identity.start_unix_ns;
	agent->flags = header->flags;
	agent->allocator = g_intern_string(header->allocator);
	agent->header_address = header_address;
	agent->sample_bytes = header->sample_bytes;
	agent->maps_only_heap = g_regex_match_simple("(^|/)lib(je|tc|mi)malloc[^/]*$",
	                                             header->allocator_path, G_REGEX_RAW, 0);
	if (!found && errno != EFAULT && errno != ESRCH && errno)
		return memory_fail(identity.pid, errno, error);
	return found || fail(error, "it has ended, or has the agent of another release");
}

bool agent_find_in_namespaces(struct agent_identity identity, struct agent *agent, GError **error)
{
	g_autoptr(GError) cause = NULL;
	if (agent_find(identity, agent, &cause))
		return true;
	g_autoptr(GArray) pids = proc_known_inside_as(identity.pid);
	for (guint i = 0; i < pids->len; i++) {
		identity.pid = g_array_index(pids, uint32_t, i);
		g_clear_error(&cause);
		if (agent_find(identity, agent, &cause))
			return true;
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

uint64_t agent_footprint(const struct agent *agent)
{
	int64_t parts[2] = {0};
	peek(agent->pid, agent->directory.totals, parts, sizeof(parts));
	return MIN((uint64_t)MAX((int64_t)((uint64_t)parts[0] + (uint64_t)parts[1]), 0),
	           HEAP_ADDRESS_LIMIT);
}

uint64_t agent_least_read_bytes(const struct agent *agent)
{
	uint64_t bytes = 0;
	if (agent->flags & RAW_FORKED)
		peek(agent->pid, agent->directory.least_read_bytes, &bytes, sizeof(bytes));
	return agent->flags & RAW_UNTOUCHED_FORK ? UINT64_MAX : bytes;
}

struct listing {
	const struct agent *agent;
	const struct memory *memory;
	struct heap *heap;
	GHashTable *chunks;     // by index; copies of the capture's
	struct word_map groups; // 1 + the index, by a bucket's id and a wide block's sizes
	struct {
		uint32_t id, group;
	} recent[CACHED_GROUPS];
	uint32_t *cells; // of one leaf
	struct window window;
};

// Pages that were never written stand as zeros. Returns whether anything was there.
static bool fetch_sparse(struct listing *listing, uint64_t address, void *copy, size_t bytes)
{
	bool any = false;
	for (size_t done = 0, count; done < bytes; done += count) {
		uint64_t start = address + done;
		count = MIN(window_limit(listing->memory, start) - start, bytes - done);
		bool fetched =
		        window_fetch(&listing->window, listing->memory, start, start + count);
		listing->heap->lacks_blocks |= !fetched;
		if (fetched && !listing->window.is_blank) {
			memcpy((char *)copy + done, window_at(&listing->window, start), count);
			any = true;
		} else {
			memset((char *)copy + done, 0, count);
		}
	}
	return any;
}

// NULL if the id names no bucket.
static const struct raw_key *key_of(struct listing *listing, uint32_t id)
{
	const struct agent_directory *directory = &listing->agent->directory;
	uint64_t offset = (uint64_t)id * RAW_ID_UNIT, index = offset / RAW_CHUNK_BYTES, origin = 0;
	struct raw_chunk *chunk = g_hash_table_lookup(listing->chunks, GSIZE_TO_POINTER(index));
	size_t at = offset % RAW_CHUNK_BYTES;
	// A bucket may be newer than the copy.
	if (!chunk || at >= chunk->used_bytes) {
		chunk = g_malloc(RAW_CHUNK_BYTES);
		g_hash_table_insert(listing->chunks, GSIZE_TO_POINTER(index), chunk);
		if (!memory_read(listing->memory,
		                 directory->chunks + index * directory->chunk_bytes, &origin,
		                 sizeof(origin)) ||
		    !memory_read(listing->memory, origin + index * RAW_CHUNK_BYTES, chunk,
		                 RAW_CHUNK_BYTES))
			*chunk = (struct raw_chunk){.used_bytes = RAW_CHUNK_BYTES};
	}
	bool has_buckets =
	        chunk->kind == RAW_CHUNK_BUCKETS || chunk->kind == RAW_CHUNK_WIDE_BUCKETS;
	return has_buckets && at + sizeof(struct raw_bucket) <= RAW_CHUNK_BYTES
	               ? (const void *)((const char *)chunk + at)
	               : NULL;
}

// A wide bucket's block has its sizes in the cells after its own, which may be in the next leaf.
static uint32_t cell_after(const struct listing *listing, uint64_t address, uint64_t granules)
{
	const struct agent_directory *directory = &listing->agent->directory;
	uint64_t later = address + (granules << SHADOW_GRANULE_BITS), branch = 0, leaf = 0;
	size_t index = shadow_cell_index(later, directory->plane_mask);
	if (later >> SHADOW_LEAF_BITS == address >> SHADOW_LEAF_BITS)
		return listing->cells[index];
	uint32_t cell = 0;
	memory_read(listing->memory,
	            directory->branches +
	                    (later >> SHADOW_BRANCH_BITS) % SHADOW_BRANCHES * WORD_BYTES,
	            &branch, WORD_BYTES);
	memory_read(listing->memory,
	            branch + (later >> SHADOW_LEAF_BITS) % SHADOW_BRANCH_LEAVES * WORD_BYTES, &leaf,
	            WORD_BYTES);
	memory_read(listing->memory, leaf + index * sizeof(cell), &cell, sizeof(cell));
	return cell;
}

static uint32_t find_group(struct listing *listing, uint64_t address, uint32_t id)
{
	const struct raw_key *key = key_of(listing, id);
	if (!key)
		return NO_GROUP;
	bool is_wide = key->traits & RAW_TRAIT_WIDE;
	uint64_t sizes[2] = {key->size & UINT16_MAX, key->size >> 16};
	for (uint64_t i = 0; is_wide && i < 2; i++)
		sizes[i] = shadow_join_size(cell_after(listing, address, 2 * i + 1),
		                            cell_after(listing, address, 2 * i + 2));
	uint64_t identity = (sizes[0] * UINT64_C(0x9e3779b97f4a7c15) + sizes[1]) *
	                            UINT64_C(0x9e3779b97f4a7c15) +
	                    id;
	uint32_t group = (uint32_t)word_map_intern(&listing->groups, identity,
	                                           listing->heap->groups->len + 1) -
	                 1;
	uint64_t overhead =
	        listing->agent->flags & RAW_GLIBC_HEADERS ? raw_glibc_overhead(sizes[1]) : 0;
	// A program that asks for the usable size may use all of it.
	if (group == listing->heap->groups->len)
		heap_add_group(listing->heap, id,
		               key->traits & RAW_TRAIT_ASKED ? MAX(sizes[0], sizes[1]) : sizes[0],
		               sizes[1] + overhead, (uint8_t)raw_header_bytes(key->traits));
	if (!is_wide)
		listing->recent[id / 4 % CACHED_GROUPS] = (typeof(*listing->recent)){id, group};
	return group;
}

static void list_leaf(struct listing *listing, uint64_t base, uint64_t leaf)
{
	size_t planes = listing->agent->directory.plane_mask + 1;
	if (!fetch_sparse(listing, leaf, listing->cells, planes * LEAF_BYTES))
		return;
	for (size_t granule = 0; granule < SHADOW_PLANE_CELLS; granule++) {
		for (size_t plane = 0; plane < planes; plane++) {
			uint32_t cell = listing->cells[plane * SHADOW_PLANE_CELLS + granule],
			         id = cell >> CELL_ID_SHIFT;
			if (!cell_is_block(cell) || id == UNCOUNTED_ID)
				continue;
			uint64_t address = base | granule << SHADOW_GRANULE_BITS |
			                   (cell & CELL_WORD_MASK) * WORD_BYTES;
			uint32_t group = id && listing->recent[id / 4 % CACHED_GROUPS].id == id
			                         ? listing->recent[id / 4 % CACHED_GROUPS].group
			                         : find_group(listing, address, id);
			if (group == NO_GROUP)
				listing->heap->lacks_blocks = true;
			else
				heap_add_block(listing->heap, address, group);
		}
	}
}

static int compare_starts(const void *left, const void *right)
{
	return ORDER(((const struct agent_range *)left)->start,
	             ((const struct agent_range *)right)->start);
}

GArray *agent_mapped_ranges(const struct agent *agent, const struct memory *memory)
{
	struct agent_ranges list = {0};
	GArray *array = g_array_new(false, false, sizeof(struct agent_range));
	if (!memory_read(memory, agent->directory.ranges, &list, sizeof(list)) || !list.count ||
	    list.count > MAX_RANGES)
		return array;
	struct agent_range *ranges = (void *)g_array_set_size(array, (guint)list.count)->data;
	if (!memory_read(memory, list.items, ranges, list.count * sizeof(*ranges)))
		return g_array_set_size(array, 0);
	g_array_sort(array, compare_starts);
	guint kept = 0;
	// Ranges may overlap if the program changed them meanwhile.
	for (guint i = 0; i < array->len; i++)
		if (ranges[i].start < ranges[i].end &&
		    (!kept || ranges[kept - 1].end <= ranges[i].start))
			ranges[kept++] = ranges[i];
	return g_array_set_size(array, kept);
}

static void list_ranges(const struct agent *agent, const struct memory *memory, struct heap *heap)
{
	g_autoptr(GArray) ranges = agent_mapped_ranges(agent, memory);
	for (guint i = 0; i < ranges->len; i++) {
		struct agent_range range = g_array_index(ranges, struct agent_range, i);
		bool is_allocators = range.node == RANGE_OF_ALLOCATOR;
		if (!is_allocators || agent->maps_only_heap)
			address_range_add(is_allocators ? heap->allocator_ranges
			                                : heap->program_ranges,
			                  range.start, range.end);
	}
}

void agent_list_blocks(const struct agent *agent, const struct memory *memory, struct heap *heap,
                       gint64 deadline)
{
	g_autofree struct listing *listing = g_new0(struct listing, 1);
	g_autoptr(GHashTable) chunks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree uint32_t *cells = g_malloc(PLANES * LEAF_BYTES);
	g_autofree uint64_t *branches = g_new0(uint64_t, SHADOW_BRANCHES);
	g_autofree uint64_t *leaves = g_new(uint64_t, SHADOW_BRANCH_LEAVES);
	heap->allocator = agent->allocator;
	heap_expect(heap, agent->sample_bytes ? 0 : agent_footprint(agent));
	listing->agent = agent;
	listing->memory = memory;
	listing->heap = heap;
	listing->chunks = chunks;
	listing->cells = cells;
	uint32_t losses = RAW_LOST_DISK | RAW_LOST_MEMORY | RAW_LOST_FILE_SIZE | RAW_LOST_SANDBOX;
	heap->lacks_blocks |= !memory_read(memory, agent->directory.branches, branches,
	                                   SHADOW_BRANCHES * WORD_BYTES) ||
	                      agent->sample_bytes || agent->flags & losses;
	for (uint64_t branch = 0; branch < SHADOW_BRANCHES; branch++) {
		if (!branches[branch] || !fetch_sparse(listing, branches[branch], leaves,
		                                       SHADOW_BRANCH_LEAVES * WORD_BYTES))
			continue;
		for (uint64_t leaf = 0; leaf < SHADOW_BRANCH_LEAVES; leaf++) {
			if (leaves[leaf] && g_get_monotonic_time() > deadline)
				heap->lacks_blocks = true;
			else if (leaves[leaf])
				list_leaf(listing,
				          branch << SHADOW_BRANCH_BITS | leaf << SHADOW_LEAF_BITS,
				          leaves[leaf]);
		}
	}
	word_map_clear(&listing->groups);
	list_ranges(agent, memory, heap);
}

// Beside the process's capture lie the doorbell, and the captures that it inherited by a fork.
static void add_captures(const struct agent *agent, const struct memory *memory, GArray *ranges)
{
	const struct mapping *own = mappings_find(memory->mappings, agent->header_address);
	if (!own || !own->shared || !mapping_is_file(own))
		return;
	size_t folder_length = (size_t)(strrchr(own->path, '/') + 1 - own->path);
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		struct agent_identity identity;
		if (mapping->shared && strncmp(mapping->path, own->path, folder_length) == 0 &&
		    (mapping->path == own->path ||
		     g_str_has_prefix(mapping->path + folder_length, DOORBELL_NAME) ||
		     agent_identity_read(mapping->path, &identity)))
			address_range_add(ranges, mapping->start, mapping->end);
	}
}

GArray *agent_own_ranges(const struct agent *agent, const struct memory *memory)
{
	GArray *ranges = address_ranges_new();
	for (int i = 0; i < AGENT_LIBRARIES; i++)
		address_range_add(ranges, agent->directory.libraries[i][0],
		                  agent->directory.libraries[i][1]);
	add_captures(agent, memory, ranges);
	struct agent_region region = {0};
	memory_read(memory, agent->directory.regions, &region.previous, sizeof(region.previous));
	for (uint64_t address; (address = region.previous) && ranges->len < MAX_REGIONS &&
	                       memory_read(memory, address, &region, sizeof(region));)
		address_range_add(ranges, address, address + MIN(region.bytes, ~address));
	return ranges;
}

static uint64_t drift_since(const struct agent *agent, uint64_t footprint)
{
	uint64_t now = agent_footprint(agent);
	return MAX(now, footprint) - MIN(now, footprint);
}

bool agent_read_account(const struct agent *agent, gint64 deadline, struct account *account)
{
	uint64_t footprint = agent_footprint(agent);
	g_autoptr(Memory) memory = memory_of_process(agent->pid, NULL);
	if (!memory)
		return false;
	g_autoptr(Heap) heap = heap_new();
	agent_list_blocks(agent, memory, heap, deadline);
	g_autoptr(GArray) own_ranges = agent_own_ranges(agent, memory);
	struct block_index index = block_index_new(heap);
	account_take(heap, memory, &index, own_ranges, deadline);
	block_index_clear(&index);
	*account = heap->account;
	account->drift_bytes = drift_since(agent, footprint);
	// A process that has ended meanwhile seems to have had fewer pages.
	return account_rss_bytes(account) && peek(agent->pid, agent->header_address, &footprint, 1);
}

struct heap *agent_read_heap(const struct agent *agent, struct reading_terms terms, GError **error)
{
	const struct reading_request *pause = terms.pause;
	gint64 start = g_get_monotonic_time();
	g_autoptr(Memory) memory = memory_of_process(agent->pid, error);
	if (!memory)
		return NULL;
	struct heap *heap = heap_new();
	heap->keeps_examples = terms.keeps_examples;
	heap->was_paused = pause != NULL;
	uint64_t footprint = heap->footprint = agent_footprint(agent);
	for (guint i = 0; i < memory->threads->len; i++) {
		struct thread_state *thread =
		        &g_array_index(memory->threads, struct thread_state, i);
		if (pause && thread->id == pause->thread_id)
			*thread = (struct thread_state){.id = thread->id,
			                                .is_paused = true,
			                                .stack_pointer = pause->stack_pointer};
		heap->moved |= !thread->stack_pointer;
	}
	agent_list_blocks(agent, memory, heap, start + (terms.deadline - start) / 2);
	g_autoptr(GArray) own_ranges = agent_own_ranges(agent, memory);
	heap_read(heap, memory, own_ranges, terms.deadline);
	heap->account.drift_bytes = drift_since(agent, footprint);
	heap->moved |= heap->account.drift_bytes != 0;
	heap->outlasted_pause = !pause && g_get_monotonic_time() - start > READER_PAUSE_NS / 1000;
	return heap;
}
