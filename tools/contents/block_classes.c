#include "contents/block_classes.h"

#include "base/word_map.h"
#include "contents/objc_runtime.h"

// Addresses are sifted by their 16 MiB, of which few hold a part of a file.
#define SIEVE_SHIFT 24
#define SIEVE_SLOTS 65536
// The words of a file that blocks begin with, such as functions and constant strings.
#define MAX_CANDIDATES (1 << 20)

// What a word that points into a file stands for.
struct candidate {
	const struct type *type; // NULL for nothing
	struct source_type *source;
	uint32_t kinds[MARKED_WORDS][2]; // by the words before it, and whether a tail follows
};

struct block_classes {
	struct block_kinds *kinds;
	const struct memory *memory;
	struct objc_runtime *runtime; // or NULL
	struct word_map numbers;      // 1 + a candidate's index; 1 for any that is nothing
	GArray *candidates;
	bool sieve[SIEVE_SLOTS];
};

struct block_classes *block_classes_new(struct block_kinds *kinds, const struct memory *memory)
{
	struct block_classes *classes = g_new0(struct block_classes, 1);
	classes->kinds = kinds;
	classes->memory = memory;
	classes->runtime = objc_runtime_new(kinds->profile, memory);
	classes->candidates =
	        g_array_set_size(g_array_new(false, true, sizeof(struct candidate)), 1);
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		uint64_t first = mapping->start >> SIEVE_SHIFT,
		         last = (mapping->end - 1) >> SIEVE_SHIFT;
		for (uint64_t slot = first; mapping_is_file(mapping) && !mapping->shared &&
		                            slot <= MIN(last, first + SIEVE_SLOTS);
		     slot++)
			classes->sieve[slot % SIEVE_SLOTS] = true;
	}
	return classes;
}

// Where some objects of a class have extra bytes, the others may have a few too.
static void share_tails(const struct block_classes *classes)
{
	for (guint i = 0; i < classes->candidates->len; i++) {
		const struct candidate *candidate =
		        &g_array_index(classes->candidates, struct candidate, i);
		for (int at = 0; at < MARKED_WORDS; at++)
			if (candidate->kinds[at][false] && candidate->kinds[at][true])
				*block_kind(classes->kinds, candidate->kinds[at][false]) =
				        *block_kind(classes->kinds, candidate->kinds[at][true]);
	}
}

void block_classes_finish(struct block_classes *classes)
{
	share_tails(classes);
	g_clear_pointer(&classes->runtime, objc_runtime_free);
	word_map_clear(&classes->numbers);
	g_array_unref(classes->candidates);
	g_free(classes);
}

static struct candidate *find_candidate(struct block_classes *classes, uint64_t word)
{
	if (!classes->sieve[(word >> SIEVE_SHIFT) % SIEVE_SLOTS] || word % WORD_BYTES ||
	    word < classes->memory->page_bytes)
		return NULL;
	uint64_t number = word_map_get(&classes->numbers, word);
	if (!number) {
		const struct mapping *mapping = mappings_find(classes->memory->mappings, word);
		if (!mapping || !mapping_is_file(mapping) || mapping->shared ||
		    classes->numbers.count == MAX_CANDIDATES)
			return NULL;
		struct candidate fresh = {
		        .type = classes->runtime ? objc_runtime_class(classes->runtime, word)
		                                 : NULL};
		if (!fresh.type)
			fresh.type =
			        globals_any_class(classes->kinds->globals, word, &fresh.source);
		number = word_map_intern(
		        &classes->numbers, word,
		        fresh.type ? g_array_append_val(classes->candidates, fresh)->len : 1);
	}
	return number == 1 ? NULL
	                   : &g_array_index(classes->candidates, struct candidate, number - 1);
}

static uint32_t kind_of(struct block_classes *classes, struct candidate *candidate,
                        size_t words_before, bool has_tail)
{
	uint32_t *kind = &candidate->kinds[words_before][has_tail];
	if (*kind)
		return *kind;
	struct typing typing = {.type = candidate->type,
	                        .shape = has_tail ? SHAPE_TAILED : SHAPE_SINGLE,
	                        .evidence = candidate->type->kind == TYPE_OBJC_CLASS
	                                            ? "its isa was read in the heap"
	                                            : "its vtable pointer was read in the heap"};
	return *kind = block_kinds_add(
	               classes->kinds,
	               (struct block_kind){profile_add_typing(classes->kinds->profile, typing),
	                                   candidate->source, (uint8_t)(words_before * WORD_BYTES),
	                                   NULL});
}

// A header holds counts and flags. What has a pointer before a class is some table's entry.
static bool is_header(const struct block_classes *classes, const uint64_t *words, size_t count)
{
	size_t written = objc_runtime_clears_headers(classes->runtime) ? count : MIN(count, 1);
	for (size_t i = 0; i < written; i++)
		if (words[i] >= classes->memory->page_bytes && (uint32_t)words[i] &&
		    mappings_find(classes->memory->mappings, words[i]))
			return false;
	return objc_runtime_has_header(classes->runtime, count * WORD_BYTES);
}

uint32_t block_classes_mark(void *data, const uint64_t words[MARKED_WORDS], uint64_t usable_bytes)
{
	struct block_classes *classes = data;
	uint64_t page_bytes = classes->memory->page_bytes;
	for (size_t at = 0; at < (classes->runtime ? MARKED_WORDS : 1); at++) {
		struct candidate *candidate = find_candidate(classes, words[at]);
		if (!candidate)
			continue;
		uint64_t request = at * WORD_BYTES + candidate->type->size;
		bool fits = request_fits(request, usable_bytes, page_bytes);
		// An array of objects, or a struct that begins with one, has the same first word.
		if (candidate->type->kind != TYPE_OBJC_CLASS)
			return at || (candidate->type->size && !fits)
			               ? NO_KIND
			               : kind_of(classes, candidate, 0, !candidate->type->size);
		// GNUstep's inline strings and arrays keep their contents after their ivars.
		bool has_tail = !fits || strstr(candidate->type->name, "Inline");
		return request <= usable_bytes && (at || fits) && is_header(classes, words, at)
		               ? kind_of(classes, candidate, at, has_tail)
		               : NO_KIND;
	}
	return NO_KIND;
}
