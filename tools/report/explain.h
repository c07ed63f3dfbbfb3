// What `explain` prints.
#pragma once

#include "apple/decoding.h"
#include "common/allocator_model.h"

#include <stdio.h>

// The cost of one request on some of allocator_models, which follow each other.
struct size_explanation {
	uint64_t requested;
	const struct allocator_model *models;
	size_t model_count;
};

struct word_explanation {
	const char *subject; // "isa" or "pointer"
	uint64_t word;
	GPtrArray *decodings; // struct decoding
};

void explain_size_text(FILE *out, const struct size_explanation *size);
void explain_size_json(FILE *out, const struct size_explanation *size);
void explain_word_text(FILE *out, const struct word_explanation *word);
void explain_word_json(FILE *out, const struct word_explanation *word);
