#include "agent/system/pages.h"

#include "agent/system/kernel.h"
#include "agent/system/recording.h"
#include "agent/system/regions.h"

#include <sys/mman.h>

#define POOL_FIRST_STEP_BYTES (8 << 10)
#define POOL_LAST_STEP_BYTES (256 << 10)

static size_t table_bytes;

void *pages_map(size_t bytes)
{
	long pages = regions_take(bytes);
	if (pages >= 0)
		return (void *)pages;
	capture_stop(loss_after(pages, RAW_LOST_MEMORY));
	return NULL;
}

void *pages_map_table(size_t bytes)
{
	void *pages = pages_map(bytes);
	if (pages)
		add_relaxed(&table_bytes, bytes);
	return pages;
}

void *pages_map_hash_table(size_t bytes)
{
	void *pages = pages_map_table(bytes);
	if (pages)
		kernel(madvise, pages, bytes, MADV_POPULATE_WRITE);
	return pages;
}

void pages_unmap_table(void *pages, size_t bytes)
{
	if (!pages)
		return;
	regions_give_back(pages, bytes);
	add_relaxed(&table_bytes, -bytes);
}

void *pool_take(struct pool *pool, size_t bytes)
{
	bytes = (bytes + 7) & ~(size_t)7;
	if (bytes > pool->left_bytes) {
		size_t step_bytes = pool->step_bytes ? pool->step_bytes : POOL_FIRST_STEP_BYTES;
		size_t new_bytes = bytes > step_bytes ? bytes : step_bytes;
		char *pages = pages_map_table(new_bytes);
		if (!pages)
			return NULL;
		if (step_bytes < POOL_LAST_STEP_BYTES)
			step_bytes *= 2;
		*pool = (struct pool){pages, new_bytes, step_bytes};
	}
	pool->left_bytes -= bytes;
	pool->next += bytes;
	return pool->next - bytes;
}

size_t pages_find_resident(void *pages, size_t bytes, unsigned char *resident)
{
	size_t count = bytes / capture.header->page_bytes, resident_count = 0;
	bool known = kernel(mincore, pages, bytes, resident) == 0;
	for (size_t page = 0; page < count; page++)
		resident_count += resident[page] = !known || resident[page] & 1;
	return resident_count * capture.header->page_bytes;
}

size_t pages_table_bytes(void)
{
	return load_relaxed(&table_bytes);
}
