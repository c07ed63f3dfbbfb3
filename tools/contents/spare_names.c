#include "contents/spare_names.h"

#include "contents/count_name.h"
#include "contents/member_place.h"

static struct member_place place_near(const struct join *join, const struct fill_count *count,
                                      int offset)
{
	uint64_t place = count->place + (uint64_t)(int64_t)offset;
	if (count->holder == NO_GROUP) {
		struct global global = globals_at(join->globals, place);
		return global.type ? member_place_in_type(global.type, global.offset)
		                   : (struct member_place){0};
	}
	const struct typing *typing = join_typing(join, count->holder);
	return typing ? member_place_in_block(
	                        typing, place - heap_group(join->heap, count->holder)->header_bytes)
	              : (struct member_place){0};
}

// Both lie in one member of the program's type, or in none: a library's container.
static bool is_one_container(struct member_place one, struct member_place other)
{
	return one.holder == other.holder && one.member == other.member;
}

enum spare_kind judge_by_names(const struct subject *subject, const struct guess *guess)
{
	const struct fill_count *first = guess->counts;
	struct member_place length = place_near(subject->join, first, first->length_at);
	struct member_place capacity = place_near(subject->join, first, first->capacity_at);
	enum count_name of_length = count_name_of(subject->names, length.name);
	enum count_name of_capacity = count_name_of(subject->names, capacity.name);
	if (of_length == NAME_OTHER || of_capacity < NAME_SIZE || of_capacity <= of_length)
		return SPARE_NONE;
	if (of_capacity != NAME_SLOTS && is_one_container(length, capacity))
		return SPARE_CAPACITY;
	// Beside a size in bytes, a count is as likely one of references or of occurrences.
	const struct typing *typing = subject->bucket->typing;
	if (of_capacity == NAME_SIZE && of_length == NAME_COUNT &&
	    !(typing && typing->type && typing->type->size > 1))
		return SPARE_NONE;
	if (of_capacity != NAME_SLOTS && !is_sparse(subject, guess))
		return SPARE_NONE;
	const char *data = place_near(subject->join, first, first->header_bytes).name;
	if (!is_one_container(length, capacity) &&
	    !count_name_fits(length.name, capacity.name, data))
		return SPARE_NONE;
	return of_capacity == NAME_SLOTS                           ? SPARE_SLOTS
	       : count_name_fits(capacity.name, length.name, data) ? SPARE_CAPACITY
	                                                           : SPARE_NONE;
}

bool may_be_cursor(const struct subject *subject, const struct guess *guess)
{
	const struct fill_count *first = guess->counts;
	struct member_place end = place_near(subject->join, first, first->length_at);
	struct member_place limit = place_near(subject->join, first, first->capacity_at);
	return !is_one_container(end, limit) &&
	       count_name_of(subject->names, limit.name) != NAME_CAPACITY;
}
