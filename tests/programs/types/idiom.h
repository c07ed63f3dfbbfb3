// A corpus is a list of idioms. Each runs once and prints its name and the types of the blocks that
// it leaves allocated, separated by semicolons. A trap may go unnamed, but must not be misnamed.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

#define DEFINE_IDIOM(function, types) \
	static APART void function(void); \
	__attribute__((constructor)) static void run_##function(void) \
	{ \
		function(); \
		printf("%s\t%s\n", #function, types); \
	} \
	static APART void function(void)
#define IDIOM(name, types) DEFINE_IDIOM(idiom_##name, types)
#define TRAP(name, types) DEFINE_IDIOM(trap_##name, types)

// Stops the optimiser from removing a block, without giving the pointer a type.
// The line number stops it from merging idioms whose code is the same.
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer), "i"(__LINE__) : "memory")
// Stops an idiom from ending in a tail call, which would take it off the stack.
#define STAY() __asm__ volatile("" : : : "memory")

static volatile size_t three = 3;
static volatile size_t seven = 7;
