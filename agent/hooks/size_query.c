// A program that asks how large a block really is may go on to use its slack.
#include "agent/hooks/early_heap.h"
#include "agent/hooks/forward.h"
#include "agent/objc/objects.h"
#include "agent/system/allocator.h"
#include "common/allocator_model.h"

#include <malloc.h>

ALWAYS_INLINE void note_query(const void *block)
{
	const uint32_t *cell = shadow_live_cell(block);
	if (cell)
		record_size_query(cell);
}

#define USABLE_SIZE_HOOK(name, parameters, arguments) \
	HOOK_FUNCTION(size_t, name, parameters) \
	{ \
		if (unlikely(early_heap_holds(block))) \
			return early_heap_size(block); \
		note_query(block); \
		return NEXT(name) arguments; \
	}

USABLE_SIZE_HOOK(malloc_usable_size, (void *block), (block))
USABLE_SIZE_HOOK(tc_malloc_size, (void *block), (block))
USABLE_SIZE_HOOK(mi_usable_size, (void *block), (block))
USABLE_SIZE_HOOK(mi_malloc_size, (void *block), (block))
USABLE_SIZE_HOOK(mi_malloc_usable_size, (void *block), (block))
USABLE_SIZE_HOOK(sallocx, (void *block, int flags), (block, flags))

HOOK(malloc_size, HOOK_UNLESS_HOSTS);
HOOK(malloc_good_size, HOOK_UNLESS_HOSTS);

// Never touches the pointer's memory unless it is a live block.
EXPORT size_t malloc_size(const void *pointer)
{
	size_t header_bytes = shadow_live_cell(pointer) ? 0 : object_header_bytes;
	char *address = (char *)((uintptr_t)pointer - header_bytes);
	const uint32_t *cell = shadow_live_cell(address);
	if (!cell)
		return 0;
	uint32_t id = *cell >> CELL_ID_SHIFT;
	if (id == UNCOUNTED_ID)
		return *cell & CELL_WATCHED || allocator.side_module
		               ? 0
		               : allocator_measure(address, header_bytes, 0) - header_bytes;
	struct block block = block_describe(address, id);
	if (header_bytes && raw_header_bytes(block.traits) != header_bytes)
		return 0;
	record_size_query(cell);
	return block.usable - header_bytes;
}

EXPORT size_t malloc_good_size(size_t size)
{
	const struct allocator_model *model =
	        allocator_version_find(capture.header->allocator, capture.header->page_bytes);
	return model && size <= ALLOCATOR_MODEL_MAX_REQUEST
	               ? allocator_model_cost(model, size, 0).usable_bytes
	               : size;
}
