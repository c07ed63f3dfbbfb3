// memcpy and memset for outside a locked section, where libc's would spoil vector registers.
#pragma once

#include "agent/system/compiler.h"

#include <stddef.h>
#include <stdint.h>

// Volatile, or the compiler would call libc after all.
typedef volatile uint64_t __attribute__((may_alias)) plain_word;

static inline void words_copy(void *to, const void *from, size_t bytes)
{
	for (size_t index = 0; index < bytes / sizeof(plain_word); index++)
		((plain_word *)to)[index] = ((const plain_word *)from)[index];
}

static inline void words_clear(void *words, size_t bytes)
{
	for (size_t index = 0; index < bytes / sizeof(plain_word); index++)
		((plain_word *)words)[index] = 0;
}
