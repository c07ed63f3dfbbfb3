// mimalloc's calls that name a heap, and the one that frees all blocks of a heap at once.
#include "agent/hooks/forward.h"

#include <string.h>

#define HEAP_MALLOC_HOOK(name) \
	ALLOCATING_HOOK(name, (void *heap, size_t size), (heap, size), size, 0)
#define HEAP_CALLOC_HOOK(name) \
	ALLOCATING_HOOK(name, (void *heap, size_t count, size_t size), (heap, count, size), \
	                count *size, 0)
#define HEAP_ALIGNED_HOOK(name) \
	ALLOCATING_HOOK(name, (void *heap, size_t size, size_t alignment), \
	                (heap, size, alignment), size, alignment)
#define HEAP_ALIGNED_AT_HOOK(name) \
	ALLOCATING_HOOK(name, (void *heap, size_t size, size_t alignment, size_t offset), \
	                (heap, size, alignment, offset), size, alignment)
#define HEAP_REALLOC_HOOK(name, freed_anyway) \
	RESIZING_HOOK(name, (void *heap, void *block, size_t size), (heap, block, size), size, 0, \
	              freed_anyway)
#define HEAP_RECALLOC_HOOK(name) \
	RESIZING_HOOK(name, (void *heap, void *block, size_t count, size_t size), \
	              (heap, block, count, size), count *size, 0, false)
#define HEAP_REALLOC_ALIGNED_HOOK(name) \
	RESIZING_HOOK(name, (void *heap, void *block, size_t size, size_t alignment), \
	              (heap, block, size, alignment), size, alignment, false)
#define HEAP_REALLOC_ALIGNED_AT_HOOK(name) \
	RESIZING_HOOK(name, \
	              (void *heap, void *block, size_t size, size_t alignment, size_t offset), \
	              (heap, block, size, alignment, offset), size, alignment, false)

HEAP_MALLOC_HOOK(mi_heap_malloc)
HEAP_MALLOC_HOOK(mi_heap_malloc_small)
HEAP_MALLOC_HOOK(mi_heap_zalloc)
HEAP_MALLOC_HOOK(mi_heap_zalloc_small)
HEAP_MALLOC_HOOK(mi_heap_alloc_new)
HEAP_MALLOC_HOOK(mi_theap_malloc)
HEAP_MALLOC_HOOK(mi_theap_malloc_small)
HEAP_MALLOC_HOOK(mi_theap_zalloc)
HEAP_MALLOC_HOOK(mi_theap_zalloc_small)
HEAP_CALLOC_HOOK(mi_heap_calloc)
HEAP_CALLOC_HOOK(mi_heap_mallocn)
HEAP_CALLOC_HOOK(mi_heap_alloc_new_n)
HEAP_CALLOC_HOOK(mi_theap_calloc)
HEAP_ALIGNED_HOOK(mi_heap_malloc_aligned)
HEAP_ALIGNED_HOOK(mi_heap_zalloc_aligned)
HEAP_ALIGNED_HOOK(mi_theap_malloc_aligned)
HEAP_ALIGNED_AT_HOOK(mi_heap_malloc_aligned_at)
HEAP_ALIGNED_AT_HOOK(mi_heap_zalloc_aligned_at)
ALLOCATING_HOOK(mi_heap_calloc_aligned, (void *heap, size_t count, size_t size, size_t alignment),
                (heap, count, size, alignment), count *size, alignment)
ALLOCATING_HOOK(mi_heap_calloc_aligned_at,
                (void *heap, size_t count, size_t size, size_t alignment, size_t offset),
                (heap, count, size, alignment, offset), count *size, alignment)
HEAP_REALLOC_HOOK(mi_heap_realloc, false)
HEAP_REALLOC_HOOK(mi_heap_rezalloc, false)
HEAP_REALLOC_HOOK(mi_heap_reallocf, true)
HEAP_REALLOC_HOOK(mi_theap_realloc, false)
HEAP_RECALLOC_HOOK(mi_heap_reallocn)
HEAP_RECALLOC_HOOK(mi_heap_recalloc)
HEAP_REALLOC_ALIGNED_HOOK(mi_heap_realloc_aligned)
HEAP_REALLOC_ALIGNED_HOOK(mi_heap_rezalloc_aligned)
HEAP_REALLOC_ALIGNED_AT_HOOK(mi_heap_realloc_aligned_at)
HEAP_REALLOC_ALIGNED_AT_HOOK(mi_heap_rezalloc_aligned_at)
RESIZING_HOOK(mi_heap_recalloc_aligned,
              (void *heap, void *block, size_t count, size_t size, size_t alignment),
              (heap, block, count, size, alignment), count *size, alignment, false)
RESIZING_HOOK(mi_heap_recalloc_aligned_at,
              (void *heap, void *block, size_t count, size_t size, size_t alignment, size_t offset),
              (heap, block, count, size, alignment, offset), count *size, alignment, false)
STRING_HOOK(mi_heap_strdup, (void *heap, const char *text), (heap, text))
STRING_HOOK(mi_heap_strndup, (void *heap, const char *text, size_t length), (heap, text, length))

typedef bool block_visitor(const void *heap, const void *area, void *slot, size_t bytes,
                           void *context);

// An aligned block may start anywhere in its slot.
static bool forget_slot(const void *heap, const void *area, void *slot, size_t bytes, void *context)
{
	(void)heap, (void)area, (void)context;
	for (size_t offset = 0; slot && offset < bytes; offset += sizeof(uint64_t)) {
		if (shadow_live_cell((char *)slot + offset)) {
			record_free((char *)slot + offset, false);
			break;
		}
	}
	if (slot && sampler_mean_bytes)
		gauge_remove(slot);
	return true;
}

HOOK_FUNCTION(bool, mi_heap_visit_blocks,
              (void *heap, bool blocks, block_visitor *visit, void *context))
{
	return NEXT(mi_heap_visit_blocks)(heap, blocks, visit, context);
}

HOOK_FUNCTION(void, mi_heap_destroy, (void *heap))
{
	if (heap && NEXT(mi_heap_visit_blocks))
		NEXT(mi_heap_visit_blocks)(heap, true, forget_slot, NULL);
	NEXT(mi_heap_destroy)(heap);
}
