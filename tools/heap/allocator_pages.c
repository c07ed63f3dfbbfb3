#include "heap/allocator_pages.h"

#define JEMALLOC_SLAB_PAGES 4 // blocks of this size and more are in no slab
#define JEMALLOC_TABLE_ALIGNMENT (2 << 20)

#define TCMALLOC_PAGE_BYTES 8192
#define TCMALLOC_MAX_SLAB_BLOCK (256 << 10)
#define TCMALLOC_BATCH_BYTES 65536
#define TCMALLOC_MAX_BATCH 32
#define TCMALLOC_TABLE_BYTES (8 << 20)

#define MIMALLOC_SMALL_SLAB (64 << 10)
#define MIMALLOC_MEDIUM_SLAB (512 << 10)
#define MIMALLOC_MIN_BLOCKS 4

// The fewest pages that the blocks fill exactly.
static uint64_t jemalloc_slab_bytes(uint64_t block_bytes, uint64_t page_bytes)
{
	if (block_bytes >= JEMALLOC_SLAB_PAGES * page_bytes)
		return 0;
	return block_bytes / MIN(block_bytes & -block_bytes, page_bytes) * page_bytes;
}

// Each of its "base blocks" starts with its size, and the bounds of the part that is still free.
static void jemalloc_find_tables(G_GNUC_UNUSED const struct block_index *index,
                                 const struct memory *memory, const struct mapping *mapping,
                                 GArray *ranges)
{
	for (uint64_t start = (mapping->start + JEMALLOC_TABLE_ALIGNMENT - 1) &
	                      -(uint64_t)JEMALLOC_TABLE_ALIGNMENT;
	     start < mapping->end; start += JEMALLOC_TABLE_ALIGNMENT) {
		struct {
			uint64_t bytes, next, bits, free_start, free_bytes;
		} base;
		if (memory_read_resident(memory, start, &base, sizeof(base)) && base.bytes &&
		    base.bytes % JEMALLOC_TABLE_ALIGNMENT == 0 && base.free_bytes < base.bytes &&
		    base.free_start + base.free_bytes == start + base.bytes)
			address_range_add(ranges, start, start + base.bytes);
	}
}

// The fewest pages that waste at most an eighth, and hold a quarter of what a thread takes at once.
static uint64_t tcmalloc_slab_bytes(uint64_t block_bytes, G_GNUC_UNUSED uint64_t page_bytes)
{
	if (block_bytes > TCMALLOC_MAX_SLAB_BLOCK)
		return 0;
	uint64_t least_blocks = MIN(TCMALLOC_BATCH_BYTES / block_bytes, TCMALLOC_MAX_BATCH) / 4;
	uint64_t bytes = TCMALLOC_PAGE_BYTES;
	while (bytes % block_bytes > bytes / 8 || bytes / block_bytes < least_blocks)
		bytes += TCMALLOC_PAGE_BYTES;
	return bytes;
}

// They are the first thing that it takes from brk.
static void tcmalloc_find_tables(const struct block_index *index, const struct memory *memory,
                                 const struct mapping *mapping, GArray *ranges)
{
	const struct mapping *below = mappings_find(memory->mappings, mapping->start - 1);
	if (!g_str_equal(mapping->path, "[heap]") || (below && below->path == mapping->path))
		return;
	uint32_t block = block_index_next(index, mapping->start);
	address_range_add(
	        ranges, mapping->start,
	        MIN(mapping->start + TCMALLOC_TABLE_BYTES,
	            block < index->heap->block_count ? index->heap->starts[block] : mapping->end));
}

static uint64_t mimalloc_slab_bytes(uint64_t block_bytes, G_GNUC_UNUSED uint64_t page_bytes)
{
	if (block_bytes <= MIMALLOC_SMALL_SLAB / MIMALLOC_MIN_BLOCKS)
		return MIMALLOC_SMALL_SLAB;
	return block_bytes <= MIMALLOC_MEDIUM_SLAB / MIMALLOC_MIN_BLOCKS ? MIMALLOC_MEDIUM_SLAB : 0;
}

static const struct allocator_pages allocators[] = {
        {.name = "glibc", .is_glibc = true},
        {.name = "jemalloc",
         .maps_unreserved = true,
         .slab_bytes = jemalloc_slab_bytes,
         .find_tables = jemalloc_find_tables},
        {.name = "tcmalloc",
         .slab_bytes = tcmalloc_slab_bytes,
         .slab_alignment = TCMALLOC_PAGE_BYTES,
         .find_tables = tcmalloc_find_tables},
        {.name = "mimalloc",
         .maps_unreserved = true,
         .slab_bytes = mimalloc_slab_bytes,
         .slab_alignment = MIMALLOC_SMALL_SLAB},
        {.name = NULL},
};

const struct allocator_pages *allocator_pages_of(const char *name)
{
	const struct allocator_pages *allocator = allocators;
	while (allocator->name && g_strcmp0(allocator->name, name) != 0)
		allocator++;
	return allocator;
}
