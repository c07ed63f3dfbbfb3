// Darwin's malloc_size and malloc_good_size, for Linux. Nothing needs to be linked: the calls reach
// heapslack's agent when it is preloaded, and malloc_usable_size when it is not.
#pragma once

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

extern size_t heapslack_malloc_size(const void *pointer) __asm__("malloc_size")
        __attribute__((weak));
extern size_t heapslack_malloc_good_size(size_t size) __asm__("malloc_good_size")
        __attribute__((weak));

// An Objective-C runtime's, if the program has one. The names keep clear of its own headers.
#define HEAPSLACK_WEAK(name) __asm__(#name) __attribute__((weak))
extern int heapslack_class_list(void **classes, int count) HEAPSLACK_WEAK(objc_getClassList);
extern void *heapslack_superclass(void *isa) HEAPSLACK_WEAK(class_getSuperclass);
extern const char *heapslack_class_name(void *isa) HEAPSLACK_WEAK(class_getName);
extern void heapslack_libobjc2_load(void *module) HEAPSLACK_WEAK(__objc_load);
extern int heapslack_dladdr(const void *address, void *info) HEAPSLACK_WEAK(dladdr);
#undef HEAPSLACK_WEAK

// Whether the word is a class of GNUstep base or ObjFW, or below one.
static inline int heapslack_is_framework_class(void *word)
{
	int count = heapslack_class_list(NULL, 0);
	void **classes = (void **)malloc((size_t)count * sizeof *classes);
	count = classes ? heapslack_class_list(classes, count) : 0;
	while (count > 0 && classes[count - 1] != word)
		count--;
	free(classes);
	if (!count)
		return 0;
	const char *root = heapslack_class_name(word);
	// Closures have no header.
	for (; word && __builtin_strcmp(root, "OFMallocBlock") && __builtin_strcmp(root, "GSBlock");
	     word = heapslack_superclass(word))
		root = heapslack_class_name(word);
	return !__builtin_strcmp(root, "NSObject") || !__builtin_strcmp(root, "NSProxy") ||
	       !__builtin_strcmp(root, "OFObject");
}

// An object does not start its block: libobjc2 puts 8 bytes before it, and the frameworks 16.
static inline size_t heapslack_size_beside_runtime(const void *pointer)
{
	void *module[4];
	if ((size_t)pointer % 8 || (heapslack_dladdr && heapslack_dladdr(pointer, module)))
		return 0; // tagged, or a constant
	size_t header = heapslack_libobjc2_load ? (size_t)pointer % 16
	                : heapslack_is_framework_class(*(void *const *)pointer) ? 16
	                                                                        : 0;
	size_t usable = malloc_usable_size((void *)((size_t)pointer - header));
	if (!header || usable > header)
		return usable - header;
	// Some allocators have blocks of 8 bytes, at any multiple of 8.
	if (header == 8)
		return malloc_usable_size((void *)pointer);
	fputs("malloc_size: cannot find this object's block; run the program under heapslack\n",
	      stderr);
	abort();
}

// The bytes that are usable from the pointer on. The agent answers 0 for a pointer that is not the
// start of a live block or object; without the agent, only those and NULL may be asked about.
static inline size_t heapslack_size_of_block(const void *pointer)
{
	if (heapslack_malloc_size)
		return heapslack_malloc_size(pointer);
	return pointer && heapslack_class_list ? heapslack_size_beside_runtime(pointer)
	                                       : malloc_usable_size((void *)pointer);
}

// The size that the allocator rounds a request up to. Without the agent, the request itself.
static inline size_t heapslack_size_of_request(size_t size)
{
	return heapslack_malloc_good_size ? heapslack_malloc_good_size(size) : size;
}

#define malloc_size heapslack_size_of_block
#define malloc_good_size heapslack_size_of_request

#ifdef __cplusplus
}
#endif
