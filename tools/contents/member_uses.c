// Lays the types over the words that were summed up, and adds up each member over all instances.
#include "analysis/sites.h"
#include "base/identity.h"
#include "base/word_map.h"
#include "contents/join.h"
#include "layout/layout.h"

#define WORD_BITS 64
#define HALF_BITS 32
#define MIN_UNTYPED_BYTES 16
#define MAX_UNTYPED_BYTES 256
#define COMPARED_WORDS 32
#define MAX_NARROW_HALF UINT16_MAX

struct member_sum {
	uint64_t instances;
	uint64_t used;
	bool is_ever_used; // perhaps only in an element that is spare
	uint64_t any_bits;
	uint64_t missing_bits; // clear in one
	uint64_t magnitude_bits;
	uint64_t pointers;
};

struct type_sum {
	const struct type *type;
	bool is_partial; // some instances could not be looked at
	struct member_sum members[];
};

// The words of some blocks, each met so many rounds.
struct sample {
	const struct word_use *words;
	uint64_t period;
	uint64_t rounds;
	uint64_t instances; // fewer than the rounds where elements are spare
};

struct sums {
	GHashTable *by_type;
	GPtrArray *all;
};

static struct type_sum *sum_of(struct sums *sums, const struct type *type)
{
	struct type_sum *sum = g_hash_table_lookup(sums->by_type, type);
	if (!sum) {
		sum = g_malloc0(sizeof(*sum) + layout_member_count(type) * sizeof(*sum->members));
		sum->type = type;
		g_hash_table_insert(sums->by_type, (void *)type, sum);
		g_ptr_array_add(sums->all, sum);
	}
	return sum;
}

static void mark_partial(struct sums *sums, const struct type *type)
{
	struct type_sum *sum = type ? sum_of(sums, type) : NULL;
	if (!sum || sum->is_partial)
		return;
	sum->is_partial = true;
	for (uint32_t i = 0; i < layout_member_count(type); i++)
		mark_partial(sums, layout_member(type, i)->type);
}

static const struct word_use *word_at(const struct sample *sample, uint64_t bit)
{
	g_assert(sample->period);
	return &sample->words[bit / 8 % sample->period / WORD_BYTES];
}

static uint64_t mask_of(uint64_t bits)
{
	return bits < WORD_BITS ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

// In at most so many rounds, those bits of one word are not all zero.
static uint64_t count_used(const struct word_use *use, uint64_t shift, uint64_t bits)
{
	if (!(use->any_bits >> shift & mask_of(bits)))
		return 0;
	return shift / HALF_BITS == (shift + bits - 1) / HALF_BITS
	               ? use->nonzero_halves[shift / HALF_BITS]
	               : use->nonzero;
}

// Words that are in use equally often, among many, are taken to be in use together; so are those
// of a text.
static uint64_t count_used_words(const struct sample *sample, uint64_t bit, uint64_t bits,
                                 bool is_text)
{
	uint64_t counts[COMPARED_WORDS], used = 0;
	size_t seen = 0;
	for (uint64_t end = bit + bits, next; bit < end; bit = next) {
		next = MIN((bit / WORD_BITS + 1) * WORD_BITS, end);
		uint64_t count = count_used(word_at(sample, bit), bit % WORD_BITS, next - bit);
		size_t same = 0;
		while (same < seen && counts[same] != count)
			same++;
		if (is_text)
			used = MAX(used, count);
		else if (same == seen || sample->rounds < MIN_JUDGED_INSTANCES)
			used += count;
		if (same == seen && seen < COMPARED_WORDS)
			counts[seen++] = count;
	}
	return used;
}

// The member that is zero in an empty container of a library's, with its offset added to *bit.
static const struct member *find_length(const struct type *type, uint64_t *bit, int depth)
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
	for (uint32_t i = 0;
	     type->kind != TYPE_UNION && depth < LAYOUT_MAX_DEPTH && i < layout_member_count(type);
	     i++) {
		const struct member *member = layout_member(type, i);
		if (member->name && !member->type && g_strv_contains(names, member->name)) {
			*bit += member->offset_bits;
			return member;
		}
		const struct member *found =
		        member->type && member->type->library && member->elements == 1 &&
		                        !g_str_has_prefix(type->name, "std::pair")
		                ? find_length(member->type, bit, depth + 1)
		                : NULL;
		if (found) {
			*bit += member->offset_bits;
			return found;
		}
	}
	return NULL;
}

static void add_member(struct member_sum *sum, const struct member *member,
                       const struct sample *sample, uint64_t bit)
{
	sum->instances += sample->instances;
	const struct member *length = member->type && member->type->library && member->elements == 1
	                                      ? find_length(member->type, &bit, 0)
	                                      : NULL;
	uint64_t bits = (length ?: member)->size_bits, shift = bit % WORD_BITS;
	bool is_text = member->elements > 1 && bits == 8 * member->elements;
	uint64_t used = count_used_words(sample, bit, bits, is_text);
	sum->used += MIN(used, sample->instances);
	sum->is_ever_used |= used > 0;
	if (length || shift + bits > WORD_BITS) {
		sum->any_bits = sum->missing_bits = sum->magnitude_bits = UINT64_MAX;
		return;
	}
	const struct word_use *use = word_at(sample, bit);
	uint64_t any = use->any_bits >> shift & mask_of(bits);
	sum->any_bits |= any;
	sum->missing_bits |=
	        use->nonzero < sample->instances ? UINT64_MAX : ~use->common_bits >> shift;
	sum->pointers += bits == WORD_BITS ? use->pointers : 0;
	if (bits == WORD_BITS)
		sum->magnitude_bits |= use->magnitude_bits;
	else if (bits == HALF_BITS && shift % HALF_BITS == 0)
		sum->magnitude_bits |= word_use_half_magnitudes(use) >> shift & mask_of(bits);
	else
		sum->magnitude_bits |= any;
}

static void add_instance(struct sums *sums, const struct type *type, const struct sample *sample,
                         uint64_t bit, int depth)
{
	if (type->kind == TYPE_UNION || depth == LAYOUT_MAX_DEPTH) {
		mark_partial(sums, type);
		return;
	}
	struct type_sum *sum = type->library ? NULL : sum_of(sums, type);
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		if (member->role == MEMBER_FLEXIBLE ||
		    member->offset_bits + member->size_bits > 8 * type->size) {
			mark_partial(sums, member->type);
			continue;
		}
		if (sum && member->role == MEMBER_FIELD && member->size_bits &&
		    !(member->unit_bytes && member->is_undescribed))
			add_member(&sum->members[i], member, sample, bit + member->offset_bits);
		uint64_t each = member->type ? 8 * member->type->size : 0;
		for (uint64_t at = 0; each && at < member->size_bits; at += each)
			add_instance(sums, member->type, sample, bit + member->offset_bits + at,
			             depth + 1);
	}
}

// The share of a bucket's bytes that is not spare.
static double share_in_use(const struct join *join, uint32_t group)
{
	const struct bucket_contents *contents = join_contents(join, join->entry_of_group[group]);
	double size = (double)heap_group(join->heap, group)->size, spare = 0;
	for (uint32_t i = 0; i < contents->fills.count; i++) {
		struct fill fill =
		        g_array_index(join->reading->fills, struct fill, contents->fills.first + i);
		spare += (double)fill.blocks * MAX(size - (double)fill.kept_bytes, 0);
	}
	return 1 - spare / (size * (double)contents->blocks);
}

static void add_typed_group(struct sums *sums, const struct join *join, uint32_t index)
{
	const struct group *group = heap_group(join->heap, index);
	const struct typing *typing = join_typing(join, index);
	const struct type *type = typing->type;
	uint64_t start = group->header_bytes + (uint64_t)typing->offset;
	bool is_array = typing->shape == SHAPE_ARRAY, is_whole = group->period == group->size;
	if (!group->use.words || !type->size ||
	    start + (layout_flexible_member(type) ? layout_data_bytes(type) : type->size) >
	            group->size ||
	    (!is_whole && (!is_array || group->period % type->size))) {
		mark_partial(sums, type);
		return;
	}
	struct sample sample = {group->use.words, group->period, group->use.rounds,
	                        group->use.rounds};
	if (!is_array) {
		add_instance(sums, type, &sample, 8 * start, 0);
		return;
	}
	// Spare elements are at the ends of blocks, so each place has its share of them only on
	// average.
	uint64_t places = (is_whole ? group->size - start : group->period) / type->size;
	double in_use = MAX(share_in_use(join, index), 0) * (double)(places * sample.rounds);
	for (uint64_t place = 0; place < places; place++) {
		double left = is_whole ? in_use - (double)(place * sample.rounds)
		                       : in_use / (double)places;
		sample.instances = (uint64_t)CLAMP(left + 0.5, 0, (double)sample.rounds);
		add_instance(sums, type, &sample, 8 * (start + place * type->size), 0);
	}
}

// Blocks without members, of one class or else of one site and size.
struct untyped {
	const char *name;
	uint64_t size;
	uint64_t rounds;
	GArray *entries;
	struct word_use words[];
};

// Without the rounding that a program which asks for its blocks' sizes may use.
static uint64_t record_bytes(const struct join *join, uint32_t index)
{
	return MIN(heap_group(join->heap, index)->size, join_bucket(join, index)->max_requested);
}

static bool is_untyped_record(const struct join *join, uint32_t index)
{
	const struct group *group = heap_group(join->heap, index);
	const struct bucket_contents *contents = join_contents(join, join->entry_of_group[index]);
	const struct bucket *bucket = join_bucket(join, index);
	const struct typing *typing = join_typing(join, index);
	uint64_t bytes = record_bytes(join, index);
	return group->use.words && group->period == group->size && bytes >= MIN_UNTYPED_BYTES &&
	       bytes <= MAX_UNTYPED_BYTES && bytes % (WORD_BYTES / 2) == 0 && !bucket->resized &&
	       2 * group->use.text_blocks < group->use.blocks &&
	       (contents->spare == SPARE_NONE || contents->spare == SPARE_TAIL) &&
	       (!typing || (typing->shape == SHAPE_SINGLE && !typing->type->library));
}

static void add_untyped_group(GHashTable *all, GPtrArray *list, struct join *join, uint32_t index)
{
	static const struct query usual_query;
	struct sites *sites = join->sites = join->sites ?: sites_new(join->profile, &usual_query);
	const struct group *group = heap_group(join->heap, index);
	const struct typing *typing = join_typing(join, index);
	struct call call = sites_fold(sites, join_bucket(join, index)->stack);
	const struct call_site *site = call_is_root(call) ? NULL : sites_at(sites, call);
	uint64_t bytes = record_bytes(join, index), words = (bytes + WORD_BYTES - 1) / WORD_BYTES;
	uintptr_t *slot =
	        IDENTITY_SLOT(all, typing ? identity_of(typing->type) : identity_of(site), bytes);
	if (!*slot) {
		struct untyped *untyped =
		        g_malloc0(sizeof(*untyped) + words * sizeof(struct word_use));
		untyped->name = typing ? typing->type->name : site ? site->name : "?";
		untyped->size = bytes;
		untyped->entries = g_array_new(false, false, sizeof(uint32_t));
		g_ptr_array_add(list, untyped);
		*slot = (uintptr_t)untyped;
	}
	struct untyped *untyped = (struct untyped *)*slot;
	untyped->rounds += group->use.rounds;
	g_array_append_val(untyped->entries, join->entry_of_group[index]);
	for (size_t i = 0; i < words; i++)
		word_use_add(&untyped->words[i], &group->use.words[i]);
}

// A member for each word, or for each half of one that holds two small numbers.
static const struct type *describe_words(struct profile *profile, const struct untyped *untyped,
                                         guint number)
{
	struct type *type = profile_add_type(profile, untyped->name, TYPE_STRUCT);
	type->size = untyped->size;
	type->alignment = untyped->size % WORD_BYTES ? WORD_BYTES / 2 : WORD_BYTES;
	type->by_offset = true;
	type->line = number; // keeps those of one function apart
	for (uint64_t offset = 0, bytes; offset < untyped->size; offset += bytes) {
		const struct word_use *use = &untyped->words[offset / WORD_BYTES];
		bool is_pair = use->nonzero_halves[1] && use->magnitude_bits >> HALF_BITS &&
		               !(word_use_half_magnitudes(use) &
		                 ~word_of_pair(MAX_NARROW_HALF, MAX_NARROW_HALF));
		bytes = MIN(is_pair ? WORD_BYTES / 2 : WORD_BYTES, untyped->size - offset);
		g_autofree char *text = g_strdup_printf("+%u", (unsigned)offset);
		const char *name = profile_intern(profile, text);
		struct member member = {.name = name,
		                        .declaration = name,
		                        .offset_bits = 8 * offset,
		                        .size_bits = 8 * bytes,
		                        .alignment = (uint32_t)MIN(bytes, type->alignment),
		                        .elements = 1,
		                        .value = VALUE_SIGNED};
		g_array_append_val(type->members, member);
	}
	return type;
}

static uint8_t needed_bytes(const struct member *member, const struct member_sum *sum)
{
	bool is_number = member->value == VALUE_SIGNED || member->value == VALUE_UNSIGNED ||
	                 member->value == VALUE_ENUM || member->value == VALUE_BOOL;
	if (!is_number || member->elements != 1 || member->unit_bytes || sum->pointers ||
	    member->size_bits > WORD_BITS)
		return 0;
	bool is_negative =
	        sum->any_bits >> (member->size_bits - 1) && member->value == VALUE_SIGNED;
	guint bits =
	        is_negative ? g_bit_storage(sum->magnitude_bits) + 1 : g_bit_storage(sum->any_bits);
	uint8_t bytes = 1;
	while (8U * bytes < bits)
		bytes *= 2;
	return 8U * bytes < member->size_bits ? bytes : 0;
}

static void keep_uses(GArray *uses, const struct type_sum *sum)
{
	for (uint32_t i = 0; !sum->is_partial && i < layout_member_count(sum->type); i++) {
		const struct member_sum *member = &sum->members[i];
		struct member_use use = {
		        .type = sum->type,
		        .member = i,
		        .instances = member->instances,
		        .used = member->is_ever_used ? MAX(member->used, 1) : 0,
		        // Without a type, the same word in all is most likely a vtable pointer or a
		        // tag.
		        .is_constant = member->any_bits &&
		                       !(member->any_bits & member->missing_bits) &&
		                       !sum->type->by_offset,
		        .needed_bytes = needed_bytes(layout_member(sum->type, i), member),
		};
		use.is_flag = use.needed_bytes && member->any_bits == 1 && !use.is_constant;
		// The width of a single value would tell too much of it.
		if (use.is_constant)
			use.needed_bytes = 0;
		if (use.instances >= MIN_JUDGED_INSTANCES)
			g_array_append_val(uses, use);
	}
}

void member_uses_find(struct join *join)
{
	g_autoptr(GHashTable) by_type = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) untyped_by_key = identity_map_new();
	g_autoptr(GPtrArray) untyped_list = g_ptr_array_new_with_free_func(g_free);
	struct sums sums = {by_type, all};
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct typing *typing = join_typing(join, i);
		if (!join_bucket(join, i) || !heap_group(join->heap, i)->use.blocks)
			continue;
		if (typing && layout_member_count(typing->type))
			add_typed_group(&sums, join, i);
		else if (is_untyped_record(join, i))
			add_untyped_group(untyped_by_key, untyped_list, join, i);
	}
	for (guint i = 0; i < untyped_list->len; i++) {
		struct untyped *untyped = untyped_list->pdata[i];
		g_autoptr(GArray) entries = untyped->entries;
		if (untyped->rounds < MIN_JUDGED_INSTANCES)
			continue;
		const struct type *type =
		        describe_words(join->profile, untyped, join->profile->types->len);
		add_instance(&sums, type,
		             &(struct sample){untyped->words, untyped->size, untyped->rounds,
		                              untyped->rounds},
		             0, 0);
		for (guint k = 0; k < entries->len; k++)
			join_contents(join, g_array_index(entries, uint32_t, k))->words = type;
	}
	for (guint i = 0; i < all->len; i++)
		keep_uses(join->reading->member_uses, all->pdata[i]);
}
