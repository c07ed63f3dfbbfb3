#include "agent/system/pages.h"

#include "agent/system/capture.h"
#include "agent/system/kernel.h"

#include <sys/mman.h>

#define POOL_FIRST_STEP_BYTES (8 << 10)
#define POOL_LAST_STEP_BYTES (256 << 10)
#define HUGE_PAGE_BYTES (2 << 20)

static size_t table_bytes;

static void *checked(long result)
{
	if (result >= 0)
		return (void *)result;
	capture_stop(RAW_LOST_MEMORY);
	return NULL;
}

void *pages_map(size_t bytes)
{
	return checked(kernel(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
	                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

void *pages_grow(void *pages, size_t bytes, size_t new_bytes)
{
	void *grown = pages ? checked(kernel(mremap, pages, bytes, new_bytes, MREMAP_MAYMOVE))
	                    : pages_map(new_bytes);
	if (!grown)
		return NULL;
	add_relaxed(&table_bytes, new_bytes - bytes);
	if (new_bytes >= HUGE_PAGE_BYTES)
		kernel(madvise, grown, new_bytes, MADV_HUGEPAGE);
	return grown;
}

void pages_unmap(void *pages, size_t bytes)
{
	if (pages && kernel(munmap, pages, bytes) == 0)
		add_relaxed(&table_bytes, -bytes);
}

void *pool_take(struct pool *pool, size_t bytes)
{
	bytes = (bytes + 7) & ~(size_t)7;
	if (bytes > pool->left_bytes) {
		size_t step_bytes = pool->step_bytes ? pool->step_bytes : POOL_FIRST_STEP_BYTES;
		size_t new_bytes = bytes > step_bytes ? bytes : step_bytes;
		char *pages = pages_grow(NULL, 0, new_bytes);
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

size_t pages_resident_bytes(void *pages, size_t bytes)
{
	unsigned char present[128];
	size_t page_bytes = capture.header->page_bytes, resident_bytes = 0;
	for (size_t done = 0; done < bytes;) {
		size_t count = (bytes - done) / page_bytes;
		if (count > sizeof present)
			count = sizeof present;
		if (kernel(mincore, (char *)pages + done, count * page_bytes, present) < 0)
			break;
		for (size_t page = 0; page < count; page++)
			resident_bytes += (present[page] & 1) * page_bytes;
		done += count * page_bytes;
	}
	return resident_bytes;
}

size_t pages_table_bytes(void)
{
	return load_relaxed(&table_bytes);
}
