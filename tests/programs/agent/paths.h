// Calls a function under one of 2^levels stacks, none of which repeats a frame.
#pragma once

#include "host.h"

#define PATH_LEVEL(name, inner) \
	static NOINLINE void name(unsigned path, void (*leaf)(void)) \
	{ \
		if (path & 1) { \
			inner(path >> 1, leaf); \
			__asm__ volatile("nop"); \
		} else { \
			inner(path >> 1, leaf); \
			__asm__ volatile("nop; nop"); \
		} \
	}

static NOINLINE void level0(unsigned path, void (*leaf)(void))
{
	leaf();
	KEEP(path);
}

#define FOUR_LEVELS(outer, inner) \
	PATH_LEVEL(outer##a, inner) \
	PATH_LEVEL(outer##b, outer##a) PATH_LEVEL(outer##c, outer##b) PATH_LEVEL(outer, outer##c)
FOUR_LEVELS(level4, level0)
FOUR_LEVELS(level8, level4)
FOUR_LEVELS(level12, level8)
FOUR_LEVELS(level16, level12)

static void leak_one(void)
{
	leak(1);
}

// Makes the capture grow.
static inline void leak_along_paths(unsigned count)
{
	for (unsigned path = 0; path < count; path++)
		level16(path, leak_one);
}
