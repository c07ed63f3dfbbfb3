#include "heap/shadow_blocks.h"

#include "base/word_map.h"
#include "common/raw_format.h"
#include "common/shadow_format.h"
#include "heap/pace.h"
#include "heap/window.h"

#define PLANES (CELL_WORD_MASK + 1)
#define LEAF_BYTES (SHADOW_PLANE_CELLS * sizeof(uint32_t))
#define IDS_PER_CHUNK (RAW_CHUNK_BYTES / RAW_ID_UNIT)
#define IDS_PER_BUCKET (sizeof(struct raw_bucket) / RAW_ID_UNIT)
#define RUN_CELLS 64

// A copy of one of the capture's.
struct chunk {
	// 1 + the group of each bucket that has one size and has been met.
	uint32_t groups[IDS_PER_CHUNK / IDS_PER_BUCKET];
	union {
		struct raw_chunk head;
		char bytes[RAW_CHUNK_BYTES];
	};
};

struct listing {
	const struct agent_directory *directory;
	bool has_glibc_headers;
	const struct memory *memory;
	struct heap *heap;
	GPtrArray *chunks;      // by index
	struct word_map groups; // 1 + the index, for those that a bucket's id does not tell
	uint32_t *cells;        // of one leaf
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

static struct chunk *chunk_of(const struct listing *listing, uint32_t id)
{
	guint index = id / IDS_PER_CHUNK;
	return index < listing->chunks->len ? listing->chunks->pdata[index] : NULL;
}

static struct chunk *fetch_chunk(struct listing *listing, guint index)
{
	const struct agent_directory *directory = listing->directory;
	g_ptr_array_set_size(listing->chunks, (gint)MAX(listing->chunks->len, index + 1));
	struct chunk *chunk = listing->chunks->pdata[index] =
	        listing->chunks->pdata[index] ?: g_new0(struct chunk, 1);
	uint64_t origin = 0;
	if (!memory_read(listing->memory,
	                 directory->chunks + (uint64_t)index * directory->chunk_bytes, &origin,
	                 sizeof(origin)) ||
	    !memory_read(listing->memory, origin + (uint64_t)index * RAW_CHUNK_BYTES, chunk->bytes,
	                 RAW_CHUNK_BYTES))
		chunk->head = (struct raw_chunk){.used_bytes = RAW_CHUNK_BYTES};
	return chunk;
}

// NULL if the id names no bucket.
static const struct raw_key *key_of(struct listing *listing, uint32_t id)
{
	const struct chunk *chunk = chunk_of(listing, id);
	size_t at = (size_t)(id % IDS_PER_CHUNK) * RAW_ID_UNIT;
	// A bucket may be newer than the copy.
	if (!chunk || at >= chunk->head.used_bytes)
		chunk = fetch_chunk(listing, id / IDS_PER_CHUNK);
	bool has_buckets =
	        chunk->head.kind == RAW_CHUNK_BUCKETS || chunk->head.kind == RAW_CHUNK_WIDE_BUCKETS;
	return has_buckets && at + sizeof(struct raw_bucket) <= RAW_CHUNK_BYTES
	               ? (const void *)(chunk->bytes + at)
	               : NULL;
}

// A wide bucket's block has its sizes in the cells after its own, which may be in the next leaf.
static uint32_t cell_after(const struct listing *listing, uint64_t address, uint64_t granules)
{
	const struct agent_directory *directory = listing->directory;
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

static uint32_t *known_group(struct chunk *chunk, uint32_t id)
{
	return &chunk->groups[id % IDS_PER_CHUNK / IDS_PER_BUCKET];
}

static uint32_t find_group(struct listing *listing, uint64_t address, uint32_t id)
{
	const struct raw_key *key = key_of(listing, id);
	if (!key)
		return NO_GROUP;
	struct heap *heap = listing->heap;
	bool is_wide = key->traits & RAW_TRAIT_WIDE;
	uint64_t sizes[2] = {key->size & UINT16_MAX, key->size >> 16};
	for (uint64_t i = 0; is_wide && i < 2; i++)
		sizes[i] = shadow_join_size(cell_after(listing, address, 2 * i + 1),
		                            cell_after(listing, address, 2 * i + 2));
	// A program that asks for the usable size may use all of it.
	uint64_t size = key->traits & RAW_TRAIT_ASKED ? MAX(sizes[0], sizes[1]) : sizes[0];
	uint32_t source = heap->sizes_only ? 0 : id, group = heap->groups->len;
	if (is_wide || heap->sizes_only) {
		uint64_t identity = (size * UINT64_C(0x9e3779b97f4a7c15) + sizes[1]) *
		                            UINT64_C(0x9e3779b97f4a7c15) +
		                    source;
		group = (uint32_t)word_map_intern(&listing->groups, identity, group + 1) - 1;
	}
	if (group == heap->groups->len)
		heap_add_group(
		        heap, source, size,
		        sizes[1] + (listing->has_glibc_headers ? raw_glibc_overhead(sizes[1]) : 0),
		        (uint8_t)raw_header_bytes(key->traits));
	if (!is_wide)
		*known_group(chunk_of(listing, id), id) = group + 1;
	return group;
}

static void list_cell(struct listing *listing, uint64_t granule_start, uint32_t cell)
{
	uint32_t id = cell >> CELL_ID_SHIFT;
	if (!cell_is_block(cell) || id == UNCOUNTED_ID)
		return;
	uint64_t address = granule_start | (cell & CELL_WORD_MASK) * WORD_BYTES;
	struct chunk *chunk = chunk_of(listing, id);
	uint32_t group = chunk && *known_group(chunk, id) ? *known_group(chunk, id) - 1
	                                                  : find_group(listing, address, id);
	if (group == NO_GROUP)
		listing->heap->lacks_blocks = true;
	else
		heap_add_block(listing->heap, address, group);
}

// A bit for each cell that is not empty. A branch for each would often be mispredicted.
static uint64_t find_used_cells(const uint32_t *cells)
{
	uint64_t used = 0;
#pragma GCC unroll 16
	for (int i = RUN_CELLS - 1; i >= 0; i--)
		used = 2 * used + (cells[i] != 0);
	return used;
}

static void list_leaf(struct listing *listing, uint64_t base, uint64_t leaf)
{
	size_t end = (listing->directory->plane_mask + 1) * SHADOW_PLANE_CELLS;
	if (!fetch_sparse(listing, leaf, listing->cells, end * sizeof(*listing->cells)))
		return;
	for (size_t run = 0; run < SHADOW_PLANE_CELLS; run += RUN_CELLS) {
		uint64_t used = 0;
		for (size_t at = run; at < end; at += SHADOW_PLANE_CELLS)
			used |= find_used_cells(listing->cells + at);
		for (; used; used &= used - 1) {
			size_t granule = run + (size_t)__builtin_ctzll(used);
			for (size_t at = granule; at < end; at += SHADOW_PLANE_CELLS)
				list_cell(listing, base | granule << SHADOW_GRANULE_BITS,
				          listing->cells[at]);
		}
	}
}

struct leaf {
	uint64_t base; // the first address that it stands for
	uint64_t address;
};

static GArray *find_leaves(struct listing *listing)
{
	GArray *found = g_array_new(false, false, sizeof(struct leaf));
	g_autofree uint64_t *branches = g_new0(uint64_t, SHADOW_BRANCHES);
	g_autofree uint64_t *leaves = g_new(uint64_t, SHADOW_BRANCH_LEAVES);
	listing->heap->lacks_blocks |= !memory_read(listing->memory, listing->directory->branches,
	                                            branches, SHADOW_BRANCHES * WORD_BYTES);
	for (uint64_t branch = 0; branch < SHADOW_BRANCHES; branch++) {
		if (!branches[branch] || !fetch_sparse(listing, branches[branch], leaves,
		                                       SHADOW_BRANCH_LEAVES * WORD_BYTES))
			continue;
		for (uint64_t i = 0; i < SHADOW_BRANCH_LEAVES; i++) {
			struct leaf leaf = {branch << SHADOW_BRANCH_BITS | i << SHADOW_LEAF_BITS,
			                    leaves[i]};
			if (leaf.address)
				g_array_append_val(found, leaf);
		}
	}
	return found;
}

static void list_leaves(struct listing *listing, const GArray *leaves, gint64 deadline)
{
	struct pace pace = pace_begin(leaves->len, deadline);
	guint listed = 0;
	for (guint i = 0; i < leaves->len && !memory_is_late(listing->memory, deadline); listed++) {
		struct leaf leaf = g_array_index(leaves, struct leaf, i);
		list_leaf(listing, leaf.base, leaf.address);
		i += 1 + (guint)pace_step(&pace, 1);
	}
	listing->heap->lacks_blocks |= listed < leaves->len;
}

void shadow_list_blocks(const struct agent_directory *directory, bool has_glibc_headers,
                        const struct memory *memory, struct heap *heap, gint64 deadline)
{
	g_autofree struct listing *listing = g_new0(struct listing, 1);
	g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func(g_free);
	g_autofree uint32_t *cells = g_malloc(PLANES * LEAF_BYTES);
	listing->directory = directory;
	listing->has_glibc_headers = has_glibc_headers;
	listing->memory = memory;
	listing->heap = heap;
	listing->chunks = chunks;
	listing->cells = cells;
	g_autoptr(GArray) leaves = find_leaves(listing);
	list_leaves(listing, leaves, deadline);
	word_map_clear(&listing->groups);
}
