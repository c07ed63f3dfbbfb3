#include "contents/summed_words.h"

#include "layout/layout.h"
#include "model/contents.h"

#define COMPARED_WORDS 32
#define MAX_OPTION_DEPTH 8

// In at most so many rounds, those bits of one word are not all zero.
static uint64_t count_used_bits(const struct word_use *use, uint64_t shift, uint64_t bits)
{
	if (!(use->any_bits >> shift & mask_of(bits)))
		return 0;
	return shift / HALF_BITS == (shift + bits - 1) / HALF_BITS
	               ? use->nonzero_halves[shift / HALF_BITS]
	               : use->nonzero;
}

// Words that are in use equally often, among many, are taken to be in use together; so are those
// of a text.
static uint64_t count_used_words(const struct summed_words *summed, uint64_t bit, uint64_t bits,
                                 bool is_text)
{
	uint64_t counts[COMPARED_WORDS], used = 0;
	size_t seen = 0;
	for (uint64_t end = bit + bits, next; bit < end; bit = next) {
		next = MIN((bit / WORD_BITS + 1) * WORD_BITS, end);
		uint64_t count =
		        count_used_bits(summed_word_at(summed, bit), bit % WORD_BITS, next - bit);
		size_t same = 0;
		while (same < seen && counts[same] != count)
			same++;
		if (is_text)
			used = MAX(used, count);
		else if (same == seen || summed->rounds < MIN_JUDGED_INSTANCES)
			used += count;
		if (same == seen && seen < COMPARED_WORDS)
			counts[seen++] = count;
	}
	return used;
}

// A field of one variant of a Rust enum is named after that variant.
static bool is_variants(const struct member *member)
{
	return member->name && strchr(member->name, '.');
}

// A struct of C, a pair or a tuple holds more than what one length tells of.
static bool may_be_container(const struct member *member)
{
	const struct type *type = member->type;
	return type->library && member->elements == 1 && !is_variants(member) &&
	       type->kind != TYPE_UNION && type->language != LANGUAGE_C && type->name[0] != '(' &&
	       !g_str_has_prefix(type->name, "std::tuple<") &&
	       !g_str_has_prefix(type->name, "std::pair<");
}

static const struct member *find_length(const struct member *container, uint64_t *bit, int depth)
{
	static const char *const names[] = {"_M_string_length",
	                                    "_M_node_count",
	                                    "_M_element_count",
	                                    "_M_size",
	                                    "_M_engaged",
	                                    "__size_",
	                                    "len",
	                                    "length",
	                                    "items",
	                                    "size",
	                                    NULL};
	const struct type *type = container->type;
	if (depth == LAYOUT_MAX_DEPTH || !type || !may_be_container(container))
		return NULL;
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		const struct member *found =
		        member->name && !member->type && g_strv_contains(names, member->name)
		                ? member
		                : find_length(member, bit, depth + 1);
		if (found) {
			*bit += member->offset_bits;
			return found;
		}
	}
	return NULL;
}

const struct member *summed_find_length(const struct member *member, uint64_t *bit)
{
	return find_length(member, bit, 0);
}

// Rust's None is a tag of 0, or else a value that the payload cannot have: a null pointer, or a
// capacity with its top bit set. The rest is stale, so each of these gives an upper bound.
static uint64_t count_some(const struct summed_words *summed, const struct type *type, uint64_t bit,
                           int depth)
{
	uint64_t some = summed->rounds;
	for (uint32_t i = 0; depth < MAX_OPTION_DEPTH && i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		uint64_t at = bit + member->offset_bits;
		const struct word_use *use = summed_word_at(summed, at);
		if (!member->name || member->elements != 1 || (depth && is_variants(member)))
			continue;
		if (depth == 0 && g_str_equal(member->name, "tag"))
			return count_used_words(summed, at, member->size_bits, false);
		if (g_str_equal(member->name, "cap") &&
		    g_str_has_prefix(type->name, "alloc::raw_vec"))
			some = MIN(some, summed->rounds - use->nonzero_halves[1]);
		else if (member->value == VALUE_POINTER &&
		         (depth == 0 || g_str_has_prefix(type->name, "core::ptr::non_null")))
			some = MIN(some, use->nonzero);
		else if (member->type)
			some = MIN(some, count_some(summed, member->type, at, depth + 1));
	}
	return some;
}

uint64_t summed_count_used(const struct summed_words *summed, const struct member *member,
                           uint64_t bit)
{
	const struct member *part = summed_find_length(member, &bit) ?: member;
	bool is_text = member->elements > 1 && member->size_bits == 8 * member->elements;
	uint64_t used = count_used_words(summed, bit, part->size_bits, is_text);
	if (used && part == member && member->type && member->elements == 1 &&
	    g_str_has_prefix(member->type->name, "core::option::Option<"))
		used = MIN(used, count_some(summed, member->type, bit, 0));
	return used;
}

uint64_t summed_reach_bytes(const struct summed_words *summed, const struct member *member,
                            uint64_t bit)
{
	uint64_t reach = 0;
	for (uint64_t at = bit, end = bit + member->size_bits, next; at < end; at = next) {
		next = MIN((at / WORD_BITS + 1) * WORD_BITS, end);
		if (count_used_bits(summed_word_at(summed, at), at % WORD_BITS, next - at))
			reach = next - bit;
	}
	return reach / 8;
}
