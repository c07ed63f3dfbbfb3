// Describes blocks without a type by their words, so that these can be judged like members.
#include "base/word_map.h"
#include "contents/families.h"
#include "contents/summed_words.h"
#include "heap/containers.h"

#define MIN_TABLE_BYTES 64
#define MAX_NARROW_HALF UINT16_MAX

// The words of one record, or of one element.
struct record {
	uint64_t size;
	uint64_t rounds;
	uint16_t evidence[SAMPLED_WORDS];
	struct word_use words[SAMPLED_WORDS];
};

struct describing {
	struct join *join;
	GHashTable *samples; // 1 + group -> the sum of its struct container_sample
	GHashTable *container_types;
};

// False if none of the blocks was searched for containers.
static bool sum_record(const struct describing *describing, const struct family *family,
                       struct record *record)
{
	size_t words = (record->size + WORD_BYTES - 1) / WORD_BYTES;
	bool is_sampled = false;
	FOR_EACH_GROUP(index, family)
	{
		const struct group *group = heap_group(describing->join->heap, *index);
		uint64_t places =
		        MIN(group->period, asked_bytes(describing->join, *index)) / record->size;
		for (size_t i = 0; group->use.words && i < places * words; i++)
			word_use_add(&record->words[i % words], &group->use.words[i]);
		record->rounds += group->use.words ? places * group->use.rounds : 0;
		const struct container_sample *sample =
		        g_hash_table_lookup(describing->samples, GUINT_TO_POINTER(*index + 1));
		// Only the first element is sure to lie whole in the sample.
		for (size_t i = 0; sample && i < words; i++)
			record->evidence[i] |= sample->evidence[i];
		is_sampled |= sample != NULL;
	}
	return is_sampled;
}

static const struct type *container_type(struct describing *describing,
                                         const struct container_shape *shape)
{
	struct type *type = g_hash_table_lookup(describing->container_types, shape);
	if (type)
		return type;
	struct profile *profile = describing->join->profile;
	type = profile_add_type(profile, shape->name, TYPE_STRUCT);
	type->size = (uint64_t)shape->words * WORD_BYTES;
	type->alignment = WORD_BYTES;
	type->library = true;
	// The rest is no padding.
	const uint64_t edges[] = {0, shape->length_word, shape->length_word + 1U, shape->words};
	for (size_t i = 0; i + 1 < G_N_ELEMENTS(edges); i++) {
		bool is_length = i == 1 && shape->length_word != shape->pointer_word;
		const char *name = profile_intern(profile, is_length ? "length" : "words");
		struct member member = {.name = name,
		                        .declaration = name,
		                        .offset_bits = edges[i] * WORD_BITS,
		                        .size_bits = (edges[i + 1] - edges[i]) * WORD_BITS,
		                        .alignment = WORD_BYTES,
		                        .elements = 1};
		if (member.size_bits)
			g_array_append_val(type->members, member);
	}
	g_hash_table_insert(describing->container_types, (void *)shape, type);
	return type;
}

// Before a shared value: a vtable pointer and two counts in C++, two counts in Rust. The weak count
// is nearly always 1.
static bool starts_with_counts(const struct record *record)
{
	const struct word_use *first = &record->words[0], *second = &record->words[1];
	if (MIN(first->nonzero, second->nonzero) < record->rounds - record->rounds / MAX_RARE_PART)
		return false;
	return second->any_bits == 1 ? !word_use_is_wide(first)
	                             : second->any_bits >> HALF_BITS == 1 && !first->pointers &&
	                                       first->any_bits == first->common_bits;
}

static const struct container_shape *shape_at(const struct record *record, size_t word)
{
	static const struct container_shape counts = {"counts of references", 2, 0, 0, false};
	size_t words = record->size / WORD_BYTES;
	for (size_t at = word; at < words; at++) {
		const struct container_shape *shape = containers_shape(record->evidence[at]);
		if (shape && word + shape->pointer_word == at && word + shape->words <= words)
			return shape;
	}
	return word == 0 && starts_with_counts(record) ? &counts : NULL;
}

// A program that is not position-independent has addresses that fit four bytes.
static bool may_be_address(const struct heap *heap, const struct word_use *use)
{
	return use->pointers || mappings_find(heap->mappings, use->any_bits) ||
	       (heap->mappings->len && use->any_bits <= UINT32_MAX &&
	        use->any_bits >= g_array_index(heap->mappings, struct mapping, 0).start);
}

// Neighbours that are in use equally seldom are one member.
static size_t count_rare_words(const struct record *record, size_t first)
{
	uint32_t used = record->words[first].nonzero;
	size_t end = first + 1;
	while (used && used <= record->rounds / MAX_RARE_PART && end < record->size / WORD_BYTES &&
	       record->words[end].nonzero == used && !shape_at(record, end))
		end++;
	return end - first;
}

// A container, a word, or half of a word that holds two small numbers.
static struct member member_at(struct describing *describing, const struct record *record,
                               uint64_t offset)
{
	struct profile *profile = describing->join->profile;
	size_t word = offset / WORD_BYTES;
	const struct word_use *use = &record->words[word];
	const struct container_shape *shape = offset % WORD_BYTES ? NULL : shape_at(record, word);
	bool is_pair =
	        use->nonzero_halves[1] && word_use_is_wide(use) &&
	        !(word_use_half_magnitudes(use) & ~word_of_pair(MAX_NARROW_HALF, MAX_NARROW_HALF));
	uint64_t bytes = shape     ? shape->words * WORD_BYTES
	                 : is_pair ? WORD_BYTES / 2
	                           : count_rare_words(record, word) * WORD_BYTES;
	bytes = MIN(bytes, record->size - offset);
	g_autofree char *name = g_strdup_printf("+%u", (unsigned)offset);
	g_autofree char *declaration =
	        g_strconcat(name, shape ? ": " : NULL, shape ? shape->name : NULL, NULL);
	return (struct member){
	        .name = profile_intern(profile, name),
	        .declaration = profile_intern(profile, declaration),
	        .offset_bits = 8 * offset,
	        .size_bits = 8 * bytes,
	        .alignment = bytes % WORD_BYTES || record->size % WORD_BYTES ? WORD_BYTES / 2
	                                                                     : WORD_BYTES,
	        .type = shape ? container_type(describing, shape) : NULL,
	        .elements = 1,
	        .value = bytes > WORD_BYTES || record->size > MAX_PLAIN_BYTES ? VALUE_OTHER
	                 : bytes == WORD_BYTES && may_be_address(describing->join->heap, use)
	                         ? VALUE_POINTER
	                         : VALUE_SIGNED,
	};
}

// The buckets of a hash table, as a power of two of pointers most likely is.
static bool is_table(const struct record *record)
{
	for (size_t i = 0; i < record->size / WORD_BYTES; i++)
		if (record->words[i].pointers < record->words[i].nonzero / 2)
			return false;
	return record->size >= MIN_TABLE_BYTES && !(record->size & (record->size - 1));
}

static void describe(struct describing *describing, const struct family *family)
{
	uint64_t bytes = family->size;
	struct join *join = describing->join;
	struct record record = {.size = bytes};
	if (!sum_record(describing, family, &record) || record.rounds < MIN_JUDGED_INSTANCES ||
	    is_table(&record))
		return;
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	for (uint64_t offset = 0; offset < bytes;) {
		struct member member = member_at(describing, &record, offset);
		g_array_append_val(members, member);
		offset += member.size_bits / 8;
	}
	struct type *type = profile_add_type(join->profile, family->name, TYPE_STRUCT);
	type->size = bytes;
	type->alignment = bytes % WORD_BYTES ? WORD_BYTES / 2 : WORD_BYTES;
	type->by_offset = true;
	type->line = join->profile->types->len; // keeps those of one function apart
	g_array_append_vals(type->members, members->data, members->len);
	FOR_EACH_GROUP(index, family)
	join_contents(join, join->entry_of_group[*index])->words = type;
}

// Adds a group's samples up in its first.
static GHashTable *samples_by_group(const struct heap *heap)
{
	GHashTable *sums = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < heap->container_samples->len; i++) {
		struct container_sample *sample =
		        &g_array_index(heap->container_samples, struct container_sample, i);
		void *key = GUINT_TO_POINTER(sample->group + 1);
		struct container_sample *sum = g_hash_table_lookup(sums, key) ?: sample;
		for (size_t word = 0; word < SAMPLED_WORDS; word++)
			sum->evidence[word] |= sample->evidence[word];
		g_hash_table_insert(sums, key, sum);
	}
	return sums;
}

void word_types_find(struct join *join)
{
	g_autoptr(GHashTable) samples = samples_by_group(join->heap);
	g_autoptr(GHashTable) container_types = g_hash_table_new(NULL, NULL);
	struct describing describing = {join, samples, container_types};
	g_autoptr(GPtrArray) families = families_find(join);
	for (guint i = 0; i < families->len; i++)
		describe(&describing, families->pdata[i]);
}
