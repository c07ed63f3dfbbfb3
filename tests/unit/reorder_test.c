#include "common/allocator_model.h"
#include "layout/packing.h"
#include "layout/reorder.h"
#include "model/profile.h"

#define SEED 4
#define MAX_MEMBERS 6

static struct member field(uint64_t bytes, uint32_t alignment)
{
	return (struct member){
	        .name = "m", .size_bits = bytes * 8, .alignment = alignment, .elements = 1};
}

static struct member nested(const struct type *type, enum member_role role)
{
	struct member member = field(type->size, type->alignment);
	member.type = type;
	member.role = role;
	return member;
}

static struct type *struct_of(struct profile *profile, struct member *members, uint32_t count)
{
	struct type *type = profile_add_type(profile, "t", TYPE_STRUCT);
	uint64_t end = 0;
	for (uint32_t i = 0; i < count; i++) {
		members[i].offset_bits = packing_offset_bits(&members[i], end);
		end = members[i].offset_bits + members[i].size_bits;
		type->alignment = MAX(type->alignment, members[i].alignment);
	}
	g_array_append_vals(type->members, members, count);
	type->language = LANGUAGE_C;
	type->size = round_up(end, (uint64_t)type->alignment * 8) / 8;
	return type;
}

#define STRUCT(...) \
	struct_of(profile, (struct member[]){__VA_ARGS__}, \
	          G_N_ELEMENTS(((struct member[]){__VA_ARGS__})))

static struct member random_member(GRand *random)
{
	uint32_t unit = 1U << g_rand_int_range(random, 0, 4);
	struct member member = field((uint64_t)unit * g_rand_int_range(random, 1, 4), unit);
	int kind = g_rand_int_range(random, 0, 10);
	if (kind == 0)
		member.alignment = 16; // as with alignas: the size is no multiple of it
	if (kind > 6) {
		member.unit_bytes = unit;
		member.size_bits = g_rand_int_range(random, 1, (int)unit * 8);
	}
	return member;
}

static uint64_t least_end_bits(struct member *members, uint32_t count, uint64_t start)
{
	uint64_t least = count ? UINT64_MAX : start;
	for (uint32_t i = 0; i < count; i++) {
		struct member first = members[i];
		members[i] = members[0];
		uint64_t end =
		        least_end_bits(members + 1, count - 1, packing_end_bits(&first, 1, start));
		least = MIN(least, end);
		members[i] = first;
	}
	return least;
}

static void assert_spans_cover(struct layouts *layouts, const struct type *type)
{
	g_autoptr(GArray) spans = layout_spans(type);
	uint64_t end = 0;
	uint64_t padding = 0;
	for (guint i = 0; i < spans->len; i++) {
		struct span span = g_array_index(spans, struct span, i);
		g_assert_cmpuint(span.offset_bits, ==, end);
		end += span.kind == SPAN_GROUP ? 0 : span.size_bits;
		if (!span.member)
			padding += end / 8 - MIN(round_up(span.offset_bits, 8) / 8, end / 8);
	}
	g_assert_cmpuint(end, ==, type->size * 8);
	g_assert_cmpuint(padding, ==, layout_padding_bytes(layouts, type));
}

struct fixture {
	struct profile *profile;
	struct layouts *layouts;
};

static void set_up(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
	*fixture = (struct fixture){profile_new(), layouts_new()};
}

static void tear_down(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
	layouts_free(fixture->layouts);
	profile_free(fixture->profile);
}

typedef void check(struct profile *profile, struct layouts *layouts);

static void run_check(struct fixture *fixture, gconstpointer data)
{
	((check *)data)(fixture->profile, fixture->layouts);
}

static void no_permutation_is_smaller(struct profile *profile, struct layouts *layouts)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	for (int round = 0; round < 3000; round++) {
		struct member members[1 + MAX_MEMBERS];
		uint32_t count = g_rand_int_range(random, 1, MAX_MEMBERS + 1);
		struct type *base = STRUCT(field(g_rand_int_range(random, 1, 17), 1));
		members[0] = nested(base, MEMBER_BASE);
		for (uint32_t i = 1; i <= count; i++)
			members[i] = random_member(random);
		const struct type *type = struct_of(profile, members, count + 1);
		const struct type *best = reorder_best(layouts, type);
		uint64_t least = least_end_bits(members + 1, count, base->size * 8);
		g_assert_cmpuint(best->size, ==,
		                 round_up(least, (uint64_t)type->alignment * 8) / 8);
		g_assert_true(layout_member(best, 0)->type == base);
		assert_spans_cover(layouts, type);
		assert_spans_cover(layouts, best);
	}
}

static void a_struct_shrinks_inside_a_library_type(struct profile *profile, struct layouts *layouts)
{
	struct type *own = STRUCT(field(1, 1), field(8, 8), field(1, 1));
	struct type *node = STRUCT(field(1, 1), nested(own, MEMBER_FIELD), field(1, 1));
	node->library = true;
	g_autoptr(GPtrArray) changed = reorder_changed_types(layouts, node);
	g_assert_cmpuint(layout_padding_bytes(layouts, node), ==, 28);
	g_assert_cmpuint(reorder_best(layouts, node)->size, ==, 32);
	g_assert_cmpuint(changed->len, ==, 1);
	g_assert_true(changed->pdata[0] == reorder_best(layouts, own));
}

static void unexplained_offsets_get_no_order(struct profile *profile, struct layouts *layouts)
{
	struct type *type = STRUCT(field(1, 1), field(1, 1), field(8, 8), field(1, 1));
	g_array_index(type->members, struct member, 1).offset_bits = 32;
	g_assert_true(reorder_best(layouts, type) == type);
}

static void shared_members_are_worked_out_once(struct profile *profile, struct layouts *layouts)
{
	const struct type *type = STRUCT(field(1, 1), field(8, 8), field(1, 1));
	for (int level = 0; level < 32; level++)
		type = STRUCT(nested(type, MEMBER_FIELD), nested(type, MEMBER_FIELD));
	g_autoptr(GArray) spans = layout_spans(type);
	g_assert_cmpuint(layout_padding_bytes(layouts, type), ==, UINT64_C(14) << 32);
	g_assert_cmpuint(reorder_best(layouts, type)->size, ==, UINT64_C(16) << 32);
	g_assert_cmpuint(spans->len, <, 30000);
}

static uint32_t count_moves(const uint32_t *order, uint32_t count)
{
	uint32_t longest[MAX_MEMBERS];
	uint32_t kept = 0;
	for (uint32_t i = 0; i < count; i++) {
		longest[i] = 1;
		for (uint32_t k = 0; k < i; k++)
			if (order[k] < order[i])
				longest[i] = MAX(longest[i], longest[k] + 1);
		kept = MAX(kept, longest[i]);
	}
	return count - kept;
}

// Of the orders that begin with the placed members and end by limit_bits.
static uint32_t fewest_moves(const struct type *type, uint32_t *order, uint32_t placed,
                             uint64_t end_bits, uint64_t limit_bits)
{
	uint32_t count = layout_member_count(type);
	uint32_t fewest =
	        placed == count && end_bits <= limit_bits ? count_moves(order, count) : count;
	for (uint32_t i = placed; i < count; i++) {
		uint32_t next = order[i];
		order[i] = order[placed];
		order[placed] = next;
		uint32_t moves = fewest_moves(
		        type, order, placed + 1,
		        packing_end_bits(layout_member(type, next), 1, end_bits), limit_bits);
		fewest = MIN(fewest, moves);
		order[placed] = order[i];
		order[i] = next;
	}
	return fewest;
}

static uint32_t count_moved(const struct type *reordered)
{
	const GArray *steps = reorder_steps(reordered);
	uint32_t moved = 0;
	for (guint i = 0; i < steps->len; i++)
		moved += g_array_index(steps, struct order_step, i).moved;
	return moved;
}

static void no_permutation_moves_fewer(struct profile *profile, struct layouts *layouts)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	int reordered = 0;
	for (int round = 0; round < 1000; round++) {
		struct member members[MAX_MEMBERS];
		uint32_t order[MAX_MEMBERS];
		for (uint32_t i = 0; i < MAX_MEMBERS; i++) {
			members[i] = random_member(random);
			order[i] = i;
		}
		const struct type *type = struct_of(profile, members, MAX_MEMBERS);
		const struct type *best = reorder_best(layouts, type);
		reordered += best != type;
		if (best != type)
			g_assert_cmpuint(count_moved(best), ==,
			                 fewest_moves(type, order, 0, 0, best->size * 8));
	}
	g_assert_cmpint(reordered, >, 300);
}

static void a_large_struct_moves_only_what_fills_its_holes(struct profile *profile,
                                                           struct layouts *layouts)
{
	struct member members[200];
	for (uint32_t i = 0; i < G_N_ELEMENTS(members); i++)
		members[i] = i % 20 ? field(8, 8) : field(4, 4);
	const struct type *best =
	        reorder_best(layouts, struct_of(profile, members, G_N_ELEMENTS(members)));
	g_assert_cmpuint(best->size, ==, 190 * 8 + 10 * 4);
	g_assert_cmpuint(count_moved(best), ==, 5);
}

static void a_huge_struct_still_gets_an_order(struct profile *profile, struct layouts *layouts)
{
	enum {
		COUNT = 16000
	};
	g_autofree struct member *members = g_new(struct member, COUNT);
	for (uint32_t i = 0; i < COUNT; i++)
		members[i] = i % 2 ? field(8, 8) : field(1, 1);
	g_assert_cmpuint(reorder_best(layouts, struct_of(profile, members, COUNT))->size, ==,
	                 COUNT / 2 * 9);
}

#define EDITED(type, ...) \
	reorder_edited_bytes(layouts, type, (struct member_edit[]){__VA_ARGS__}, \
	                     G_N_ELEMENTS(((struct member_edit[]){__VA_ARGS__})))

static void edits_are_priced_in_the_best_order(struct profile *profile, struct layouts *layouts)
{
	struct type *type =
	        STRUCT(field(1, 1), field(8, 8), field(24, 8), field(4, 4), field(16, 8));
	g_assert_cmpuint(reorder_edited_bytes(layouts, type, NULL, 0), ==, 56);
	g_assert_cmpuint(EDITED(type, {2, EDIT_DROP, 0}), ==, 32);
	g_assert_cmpuint(EDITED(type, {1, EDIT_NARROW, 2}), ==, 48);
	g_assert_cmpuint(EDITED(type, {2, EDIT_MOVE_OUT, 0}, {4, EDIT_MOVE_OUT, 0}), ==, 24);
	g_assert_cmpuint(EDITED(type, {0, EDIT_MOVE_OUT, 0}), ==, 56);
	// Nothing is left that needs a word's alignment.
	g_assert_cmpuint(EDITED(type, {1, EDIT_NARROW, 4}, {2, EDIT_DROP, 0}, {4, EDIT_DROP, 0}),
	                 ==, 12);
	type->is_irregular = true;
	g_assert_cmpuint(EDITED(type, {2, EDIT_DROP, 0}, {3, EDIT_DROP, 0}), ==, 40);
}

static void add(const char *path, check *test)
{
	g_test_add(path, struct fixture, test, set_up, run_check, tear_down);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add("/reorder/no-permutation-is-smaller", no_permutation_is_smaller);
	add("/reorder/inside-a-library-type", a_struct_shrinks_inside_a_library_type);
	add("/reorder/unexplained-offsets", unexplained_offsets_get_no_order);
	add("/reorder/shared-members", shared_members_are_worked_out_once);
	add("/reorder/fewest-moves", no_permutation_moves_fewer);
	add("/reorder/large", a_large_struct_moves_only_what_fills_its_holes);
	add("/reorder/huge", a_huge_struct_still_gets_an_order);
	add("/reorder/edits", edits_are_priced_in_the_best_order);
	return g_test_run();
}
