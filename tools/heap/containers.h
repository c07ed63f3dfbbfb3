// Tells, without types, which words of a block are a container of the C++ library or of Rust. About
// a thousand blocks are looked at, however large the heap is.
#pragma once

#include "heap/block_index.h"

struct container_shape {
	const char *name;
	uint8_t words;
	uint8_t pointer_word; // the one by which it is found
	uint8_t length_word;  // zero when it is empty; the pointer's, if there is no such word
	bool is_node;         // the links that start a node of a tree
};

// Fills in the heap's container_samples.
void containers_sample(struct heap *heap, const struct memory *memory,
                       const struct block_index *index);
// The container that the word was the pointer of, in every block where it was a pointer; or NULL.
const struct container_shape *containers_shape(uint16_t evidence);
