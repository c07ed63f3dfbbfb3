// The entry points that mimalloc adds to the C library's, or serves without calling malloc.
#include "agent/hooks/forward.h"

#include <string.h>

#define MI_ALIGNED_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size, size_t alignment), (size, alignment), size, alignment)
#define MI_REALLOC_ALIGNED_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size, size_t alignment), \
	              (block, size, alignment), size, alignment, false)
#define MI_REALLOCF_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size), (block, size), size, 0, true)
#define MI_ALIGNED_AT_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size, size_t alignment, size_t offset), \
	                (size, alignment, offset), size, alignment)
#define MI_SIZED_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size, size_t * usable), (size, usable), size, 0)
#define MI_SIZED_ALIGNED_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size, size_t alignment, size_t * usable), \
	                (size, alignment, usable), size, alignment)
#define MI_REALLOC_ALIGNED_AT_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size, size_t alignment, size_t offset), \
	              (block, size, alignment, offset), size, alignment, false)
#define MI_RECALLOC_ALIGNED_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t count, size_t size, size_t alignment), \
	              (block, count, size, alignment), count *size, alignment, false)
#define MI_RECALLOC_ALIGNED_AT_HOOK(name) \
	RESIZING_HOOK(name, \
	              (void *block, size_t count, size_t size, size_t alignment, size_t offset), \
	              (block, count, size, alignment, offset), count *size, alignment, false)
// Returns 0, or an error that leaves the pointer alone.
#define MI_REALLOCARR_HOOK(name) \
	HOOK_FUNCTION(int, name, (void **pointer, size_t count, size_t size)) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		void *block = pointer ? *pointer : NULL; \
		int error = 0; \
		RESIZE(block, (error = next(pointer, count, size)) || !pointer ? NULL : *pointer, \
		       count * size, TRAITS(name, 0), !error); \
		return error; \
	}

MALLOC_HOOK(mi_malloc)
MALLOC_HOOK(mi_malloc_small)
MALLOC_HOOK(mi_zalloc)
MALLOC_HOOK(mi_zalloc_small)
CALLOC_HOOK(mi_calloc)
CALLOC_HOOK(mi_mallocn)
CALLOC_HOOK(mi_new_n)
REALLOC_HOOK(mi_realloc)
REALLOC_HOOK(mi_rezalloc)
RESIZING_HOOK(mi_expand, (void *block, size_t size), (block, size), size, 0, false)
MI_REALLOCF_HOOK(mi_reallocf)
MI_REALLOCF_HOOK(reallocf)
REALLOCARRAY_HOOK(mi_reallocn)
REALLOCARRAY_HOOK(mi_recalloc)
REALLOCARRAY_HOOK(mi_reallocarray)
POSIX_MEMALIGN_HOOK(mi_posix_memalign)
MEMALIGN_HOOK(mi_memalign)
MEMALIGN_HOOK(mi_aligned_alloc)
VALLOC_HOOK(mi_valloc)
VALLOC_HOOK(mi_pvalloc)
MI_ALIGNED_HOOK(mi_malloc_aligned)
MI_ALIGNED_HOOK(mi_zalloc_aligned)
ALLOCATING_HOOK(mi_calloc_aligned, (size_t count, size_t size, size_t alignment),
                (count, size, alignment), count *size, alignment)
MI_REALLOC_ALIGNED_HOOK(mi_realloc_aligned)
MI_REALLOC_ALIGNED_HOOK(mi_rezalloc_aligned)
MI_RECALLOC_ALIGNED_HOOK(mi_recalloc_aligned)
MI_RECALLOC_ALIGNED_HOOK(mi_aligned_recalloc)
MI_ALIGNED_HOOK(_aligned_malloc)
MI_ALIGNED_AT_HOOK(mi_malloc_aligned_at)
MI_ALIGNED_AT_HOOK(mi_zalloc_aligned_at)
ALLOCATING_HOOK(mi_calloc_aligned_at, (size_t count, size_t size, size_t alignment, size_t offset),
                (count, size, alignment, offset), count *size, alignment)
MI_REALLOC_ALIGNED_AT_HOOK(mi_realloc_aligned_at)
MI_REALLOC_ALIGNED_AT_HOOK(mi_rezalloc_aligned_at)
MI_RECALLOC_ALIGNED_AT_HOOK(mi_recalloc_aligned_at)
MI_RECALLOC_ALIGNED_AT_HOOK(mi_aligned_offset_recalloc)
REALLOC_HOOK(mi_new_realloc)
REALLOCARRAY_HOOK(mi_new_reallocn)
MI_REALLOCARR_HOOK(mi_reallocarr)
MI_REALLOCARR_HOOK(reallocarr)
RESIZING_HOOK(mi__expand, (void *block, size_t size), (block, size), size, 0, false)
MI_SIZED_HOOK(mi_umalloc)
MI_SIZED_HOOK(mi_umalloc_small)
MI_SIZED_HOOK(mi_uzalloc_small)
MI_SIZED_ALIGNED_HOOK(mi_umalloc_aligned)
MI_SIZED_ALIGNED_HOOK(mi_uzalloc_aligned)
ALLOCATING_HOOK(mi_ucalloc, (size_t count, size_t size, size_t *usable), (count, size, usable),
                count *size, 0)
RESIZING_HOOK(mi_urealloc, (void *block, size_t size, size_t *before, size_t *after),
              (block, size, before, after), size, 0, false)

// glibc's own call malloc, so these two are withdrawn over it.
STRING_HOOK(strdup, (const char *text), (text))
STRING_HOOK(strndup, (const char *text, size_t length), (text, length))
STRING_HOOK(mi_strdup, (const char *text), (text))
STRING_HOOK(mi_strndup, (const char *text, size_t length), (text, length))
STRING_HOOK(mi_mbsdup, (const char *text), (text))
// Versions differ in the width of a character, so the request is taken to be the whole block.
COPYING_HOOK(void, mi_wcsdup, (const void *text), (text),
             allocator_measure(copy, 0, mi_wcsdup_hook.traits))

HOOK_FUNCTION(char *, mi_realpath, (const char *path, char *buffer))
{
	__typeof__(mi_realpath) *next = NEXT(mi_realpath);
	before_allocating();
	char *result = next(path, buffer);
	if (!result || buffer)
		return result;
	return after_allocating(result, strlen(result) + 1, TRAITS(mi_realpath, 0));
}

HOOK_FUNCTION(int, mi_dupenv_s, (char **copy, size_t *size, const char *name))
{
	__typeof__(mi_dupenv_s) *next = NEXT(mi_dupenv_s);
	before_allocating();
	int error = next(copy, size, name);
	if (!error && *copy)
		after_allocating(*copy, strlen(*copy) + 1, TRAITS(mi_dupenv_s, 0));
	return error;
}

FREE_HOOK(vfree)
FREE_HOOK(mi_free_small)
FREE_HOOK_2(mi_ufree)
FREE_HOOK(mi_free)
FREE_HOOK(mi_cfree)
FREE_HOOK_2(mi_free_size)
FREE_HOOK_2(mi_free_aligned)
FREE_HOOK_3(mi_free_size_aligned)
