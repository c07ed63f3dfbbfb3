// Lays the types over the words that were summed up, and adds up each member over all instances.
#include "contents/join.h"
#include "contents/summed_words.h"
#include "layout/layout.h"

#define MAX_FEW_ENTRIES 16
#define MAX_LOCK_DEPTH 3
#define MAX_LOCK_MEMBERS 32
// An array is too long if this part of it is never used.
#define MIN_IDLE_PART 4

struct member_sum {
	uint64_t instances;
	uint64_t used;
	bool is_ever_used; // perhaps only in an element that is spare
	uint64_t any_bits;
	uint64_t missing_bits; // clear in one
	uint64_t magnitude_bits;
	uint64_t pointers;
	uint64_t reach_bytes; // of an array
	// Of a container's length, where that is not 0:
	uint64_t length_bits;
	uint64_t missing_length_bits;
};

struct type_sum {
	const struct type *type;
	bool is_partial; // some instances could not be looked at
	struct member_sum members[];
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

static bool is_number(const struct member *member)
{
	return (member->value == VALUE_SIGNED || member->value == VALUE_UNSIGNED ||
	        member->value == VALUE_ENUM || member->value == VALUE_BOOL) &&
	       !member->unit_bytes && member->elements &&
	       member->size_bits / member->elements <= WORD_BITS;
}

static void add_bits(struct member_sum *sum, const struct summed_words *summed, uint64_t bit,
                     uint64_t bits)
{
	uint64_t shift = bit % WORD_BITS;
	if (shift + bits > WORD_BITS) {
		sum->any_bits = sum->missing_bits = sum->magnitude_bits = UINT64_MAX;
		return;
	}
	const struct word_use *use = summed_word_at(summed, bit);
	uint64_t any = use->any_bits >> shift & mask_of(bits);
	sum->any_bits |= any;
	sum->missing_bits |=
	        use->nonzero < summed->instances ? UINT64_MAX : ~use->common_bits >> shift;
	sum->pointers += bits == WORD_BITS ? use->pointers : 0;
	if (bits == WORD_BITS)
		sum->magnitude_bits |= use->magnitude_bits;
	else if (bits == HALF_BITS && shift % HALF_BITS == 0)
		sum->magnitude_bits |= word_use_half_magnitudes(use) >> shift & mask_of(bits);
	else
		sum->magnitude_bits |= any;
}

static void add_member(struct member_sum *sum, const struct member *member,
                       const struct summed_words *summed, uint64_t bit)
{
	uint64_t used = summed_count_used(summed, member, bit);
	sum->instances += summed->instances;
	sum->used += MIN(used, summed->instances);
	sum->is_ever_used |= used > 0;
	if (member->elements > 1)
		sum->reach_bytes = MAX(sum->reach_bytes, summed_reach_bytes(summed, member, bit));
	const struct member *length = summed_find_length(member, &bit);
	if (length) {
		const struct word_use *use = summed_word_at(summed, bit);
		sum->length_bits |= length->size_bits == WORD_BITS ? use->any_bits : UINT64_MAX;
		sum->missing_length_bits |= use->nonzero ? ~use->common_bits : 0;
		sum->any_bits = sum->missing_bits = sum->magnitude_bits = UINT64_MAX;
		return;
	}
	bool by_element = is_number(member) && member->size_bits > 8 * member->elements;
	uint64_t each = member->size_bits / (by_element ? member->elements : 1);
	for (uint64_t at = 0; at < member->size_bits; at += each)
		add_bits(sum, summed, bit + at, each);
}

static void add_instance(struct sums *sums, const struct type *type,
                         const struct summed_words *summed, uint64_t bit, int depth)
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
			add_member(&sum->members[i], layout_plain_member(member), summed,
			           bit + member->offset_bits);
		uint64_t each = member->type ? 8 * member->type->size : 0;
		for (uint64_t at = 0; each && at < member->size_bits; at += each)
			add_instance(sums, member->type, summed, bit + member->offset_bits + at,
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

static void add_group(struct sums *sums, const struct join *join, uint32_t index,
                      const struct type *type, uint64_t start, bool is_array)
{
	const struct group *group = heap_group(join->heap, index);
	bool is_whole = group->period == group->size;
	if (!group->use.words || !type->size ||
	    start + (layout_flexible_member(type) ? layout_data_bytes(type) : type->size) >
	            group->size ||
	    (!is_whole && (!is_array || group->period % type->size))) {
		mark_partial(sums, type);
		return;
	}
	struct summed_words summed = {group->use.words, group->period, group->use.rounds,
	                              group->use.rounds};
	if (!is_array) {
		add_instance(sums, type, &summed, 8 * start, 0);
		return;
	}
	// Spare elements are at the ends of blocks, so each place has its share of them only on
	// average.
	uint64_t places = (is_whole ? group->size - start : group->period) / type->size;
	double in_use = MAX(share_in_use(join, index), 0) * (double)(places * summed.rounds);
	for (uint64_t place = 0; place < places; place++) {
		double left = is_whole ? in_use - (double)(place * summed.rounds)
		                       : in_use / (double)places;
		summed.instances = (uint64_t)CLAMP(left + 0.5, 0, (double)summed.rounds);
		add_instance(sums, type, &summed, 8 * (start + place * type->size), 0);
	}
}

static uint8_t needed_bytes(const struct member *member, const struct member_sum *sum)
{
	if (!is_number(member) || sum->pointers)
		return 0;
	uint64_t own_bits = member->size_bits / member->elements;
	// The largest unsigned number often stands for none, and counts as -1.
	bool is_negative = own_bits && sum->any_bits >> (own_bits - 1);
	guint bits =
	        is_negative ? g_bit_storage(sum->magnitude_bits) + 1 : g_bit_storage(sum->any_bits);
	uint8_t bytes = 1;
	while (8U * bytes < bits)
		bytes *= 2;
	return 8U * bytes < own_bits ? bytes : 0;
}

static uint32_t needed_elements(const struct member *member, const struct member_sum *sum)
{
	uint64_t each = member->elements > 1 ? member->size_bits / 8 / member->elements : 0;
	if (!each || !sum->reach_bytes)
		return 0;
	// A text also needs its NUL.
	uint64_t needed = each == 1 ? sum->reach_bytes + 1 : (sum->reach_bytes + each - 1) / each;
	return needed <= member->elements - MAX(member->elements / MIN_IDLE_PART, 1)
	               ? (uint32_t)needed
	               : 0;
}

static bool names_lock(const char *text)
{
	static GRegex *pattern;
	pattern =
	        pattern
	                ?: g_regex_new("[Mm]utex|Lock|(?<![BbCc])lock|[Ss]emaphore|_cond_t|GCond|"
	                               "Condvar|"
	                               "[Cc]ondition(_v|V)ariable|(sem|mtx|cnd|once|barrier)_t\\b|"
	                               "once_flag|[Aa]tomic",
	                               0, 0, NULL);
	// What a container holds is not in the way of its being empty.
	return text &&
	       g_regex_match_full(pattern, text, (gssize)strcspn(text, "<"), 0, 0, NULL, NULL);
}

// A lock that nobody holds is zero, however busy it is. So is many an atomic.
static bool holds_lock(const struct member *member, int depth)
{
	if (member->value == VALUE_POINTER || depth == MAX_LOCK_DEPTH)
		return false;
	bool found = (depth == 0 || member->type) && names_lock(member->declaration);
	for (uint32_t i = 0;
	     !found && member->type && i < MIN(layout_member_count(member->type), MAX_LOCK_MEMBERS);
	     i++)
		found = holds_lock(layout_member(member->type, i), depth + 1);
	return found || (member->type && names_lock(member->type->name));
}

static bool is_constant(const struct type *type, const struct member *member,
                        const struct member_sum *sum)
{
	// Without a type, it may well be a vtable pointer or a tag, which differs at other sites.
	bool may_be_tag = type->by_offset && (!member->offset_bits || !is_number(member) ||
	                                      sum->any_bits <= UINT8_MAX);
	return sum->any_bits && !(sum->any_bits & sum->missing_bits) && !may_be_tag;
}

static struct member_use use_of(const struct type *type, uint32_t index,
                                const struct member_sum *sum)
{
	const struct member *member = layout_plain_member(layout_member(type, index));
	struct member_use use = {type, index, sum->instances, .used = sum->instances};
	if (holds_lock(layout_member(type, index), 0) ||
	    (!type->by_offset && names_lock(type->name)))
		return use;
	use.used = sum->is_ever_used ? MAX(sum->used, 1) : 0;
	use.is_constant = is_constant(type, member, sum);
	// The width of a single value would tell too much of it.
	if (use.is_constant)
		return use;
	use.needed_bytes = needed_bytes(member, sum);
	use.is_flag = use.needed_bytes && sum->any_bits == 1;
	use.needed_elements = needed_elements(member, sum);
	use.most_entries = sum->length_bits <= MAX_FEW_ENTRIES ? (uint8_t)sum->length_bits : 0;
	use.is_even = use.most_entries && !(sum->length_bits & sum->missing_length_bits);
	return use;
}

static void keep_uses(GArray *uses, const struct type_sum *sum)
{
	for (uint32_t i = 0; !sum->is_partial && i < layout_member_count(sum->type); i++) {
		if (sum->members[i].instances < MIN_JUDGED_INSTANCES)
			continue;
		struct member_use use = use_of(sum->type, i, &sum->members[i]);
		g_array_append_val(uses, use);
	}
}

// A block that a pointer to a type leads to begins with an instance, whatever else it holds.
static void add_declared(struct sums *sums, const struct join *join)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < sums->all->len; i++) {
		const struct type *type = ((struct type_sum *)sums->all->pdata[i])->type;
		if (!type->by_offset && type->size)
			g_hash_table_insert(by_name, (char *)type->name, (void *)type);
	}
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct group *group = heap_group(join->heap, i);
		const struct type *type =
		        group->declared && group->use.blocks && join_bucket(join, i)
		                ? g_hash_table_lookup(by_name, group->declared)
		                : NULL;
		if (type && group->size >= type->size)
			add_group(sums, join, i, type, 0, group->size % type->size == 0);
	}
}

void member_uses_find(struct join *join)
{
	g_autoptr(GHashTable) by_type = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
	struct sums sums = {by_type, all};
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct group *group = heap_group(join->heap, i);
		if (!join_bucket(join, i) || !group->use.blocks)
			continue;
		const struct typing *typing = join_typing(join, i);
		const struct type *words = join_contents(join, join->entry_of_group[i])->words;
		if (typing && layout_member_count(typing->type))
			add_group(&sums, join, i, typing->type,
			          group->header_bytes + (uint64_t)typing->offset,
			          typing->shape == SHAPE_ARRAY);
		else if (words && group->use.words)
			add_group(&sums, join, i, words, 0,
			          join_bucket(join, i)->max_requested > words->size);
	}
	add_declared(&sums, join);
	for (guint i = 0; i < all->len; i++)
		keep_uses(join->reading->member_uses, all->pdata[i]);
}
