// An object says what it is: in C++ by its vtable pointer, in Objective-C by its isa.
#pragma once

#include "contents/block_kinds.h"
#include "heap/glibc_heap.h"

struct block_classes;

struct block_classes *block_classes_new(struct block_kinds *kinds, const struct memory *memory);
// Settles the kinds that it has added, and frees it.
void block_classes_finish(struct block_classes *classes);
// Its data are the struct block_classes, and its mark is a kind.
block_marker block_classes_mark;
