// Members that are unused, rarely used, or wider than their values.
#include "advice/choice.h"
#include "advice/kinds.h"
#include "base/identity.h"
#include "base/number_text.h"
#include "base/order.h"
#include "layout/layout.h"

#include <math.h>

#define MAX_PROPOSALS 96
#define MAX_SURVEYED_MEMBERS 4096
#define POINTER_BYTES 8
// A key, a value and a link, in a block or a table that is half full.
#define SIDE_TABLE_ENTRY_BYTES 32

static const struct finding_kind unused_kind = {
        "unused_member",
        "The member held one value in every instance, when the heap was read. Remove it, or keep "
        "it once for the type. If other inputs or moments need it, move it out of line. Without "
        "types, a lock that nobody holds looks unused too.",
        PROOF_SMALLER_BLOCKS};
static const struct finding_kind rare_kind = {
        "rare_member",
        "Few instances use the member. Put all such members in one block that is made on first "
        "use, behind one pointer. One of 8 bytes goes in a table beside the instances.",
        PROOF_SMALLER_BLOCKS};
static const struct finding_kind narrow_kind = {
        "narrow_member",
        "Every value fitted a smaller type. Put the narrowed members side by side, or their bytes "
        "become padding.",
        PROOF_SMALLER_BLOCKS};

// One member's use over all the readings of a row.
struct judged {
	struct member_use use;
	uint64_t in_row; // instances
	struct lot lot;  // one that has some
};

// The buckets of a row mostly repeat a few types, and each is surveyed once for each reading.
struct typed_lots {
	struct lot first;
	const struct type *type;
	uint64_t instances;
	// The process at its other moment, and what stands for a type of words there; or NULL.
	const struct reading *other_reading;
	const struct type *other_words;
};

struct survey {
	const struct table *table;
	struct typed_lots lots;
	GArray *judged;
	GHashTable *is_added; // a reading's member_use, once it has been added
	GHashTable *lacking;  // types that some reading could not judge
	int budget;           // members still to visit: damaged types may nest without measure
};

// Of two needs, of which 0 stands for all that there is.
static uint32_t wider(uint32_t left, uint32_t right)
{
	return left && right ? MAX(left, right) : 0;
}

// A member that is idle at the peak may be in use by the exit, so both readings must allow a
// change.
static struct member_use at_both_moments(const struct survey *survey, struct member_use use)
{
	const struct type *type = use.type->by_offset ? survey->lots.other_words : use.type;
	uint32_t count = 0;
	const struct member_use *others =
	        survey->lots.other_reading && type
	                ? inside_member_uses(survey->table, survey->lots.other_reading, type,
	                                     &count)
	                : NULL;
	const struct member *member = layout_member(use.type, use.member);
	for (uint32_t i = 0; i < count; i++) {
		const struct member_use *other = &others[i];
		const struct member *there = layout_member(type, other->member);
		if (there->offset_bits >= member->offset_bits + member->size_bits ||
		    member->offset_bits >= there->offset_bits + there->size_bits)
			continue;
		double share = (double)other->used / (double)MAX(other->instances, 1);
		use.is_constant &= other->is_constant;
		use.is_flag = (use.is_flag || !use.used) && (other->is_flag || !other->used);
		use.needed_bytes = there->size_bits == member->size_bits
		                           ? wider(use.needed_bytes, other->needed_bytes)
		                           : 0;
		if (other->used)
			use.needed_elements = wider(use.needed_elements, other->needed_elements);
		use.used = MAX(use.used, (uint64_t)ceil(MIN(share, 1) * (double)use.instances));
	}
	return use;
}

static void add_use(struct survey *survey, const struct member_use *seen, uint64_t instances)
{
	const struct member_use both = at_both_moments(survey, *seen), *use = &both;
	struct judged *sum = NULL;
	for (guint i = 0; !sum && i < survey->judged->len; i++) {
		struct judged *other = &g_array_index(survey->judged, struct judged, i);
		sum = other->use.type == use->type && other->use.member == use->member ? other
		                                                                       : NULL;
	}
	bool is_new = g_hash_table_add(survey->is_added, (void *)seen);
	if (!sum) {
		g_array_append_vals(survey->judged,
		                    &(struct judged){*use, instances, survey->lots.first}, 1);
		return;
	}
	sum->in_row += instances;
	if (!is_new)
		return;
	// Whether two processes had the same constant is not kept.
	sum->use.instances += use->instances;
	sum->use.used += use->used;
	sum->use.is_constant = false;
	sum->use.is_flag &= use->is_flag;
	sum->use.needed_elements = wider(sum->use.needed_elements, use->needed_elements);
	sum->use.needed_bytes = wider(sum->use.needed_bytes, use->needed_bytes);
}

// Instances that are all alike are duplicates, or were never filled in. Nothing of them would
// remain.
static bool are_all_alike(const struct member_use *uses, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (uses[i].used && !uses[i].is_constant)
			return false;
	return true;
}

static void survey_type(struct survey *survey, const struct type *type, uint64_t instances,
                        int depth)
{
	uint32_t count = 0;
	const struct member_use *uses =
	        type->library ? NULL
	                      : inside_member_uses(survey->table, survey->lots.first.inside.reading,
	                                           type, &count);
	if (!uses || (depth == 0 && are_all_alike(uses, count)))
		g_hash_table_add(survey->lacking, (void *)type);
	for (uint32_t i = 0; uses && i < count && survey->judged->len < 4 * MAX_PROPOSALS; i++)
		add_use(survey, &uses[i], instances);
	for (uint32_t i = 0; type->kind != TYPE_UNION && depth < MAX_EDITED_DEPTH &&
	                     i < MIN(layout_member_count(type), MAX_PROPOSALS);
	     i++) {
		const struct member *member = layout_member(type, i);
		if (member->type && member->size_bits && member->role != MEMBER_FLEXIBLE &&
		    survey->budget-- > 0)
			survey_type(survey, member->type, instances * member->elements, depth + 1);
	}
}

static int compare_weights(const void *left_data, const void *right_data)
{
	const struct typed_lots *left = left_data, *right = right_data;
	return ORDER(right->instances * right->type->size, left->instances * left->type->size);
}

static void survey_row(struct survey *survey, const struct row *row)
{
	g_autoptr(GArray) all = g_array_new(false, true, sizeof(struct typed_lots));
	enum view other_view = inside_other_view(survey->table->query.view);
	g_autoptr(GHashTable) places = identity_map_new();
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		const struct type *type = lot.inside.contents ? lot_edited_type(lot) : NULL;
		if (!type)
			continue;
		uintptr_t *slot =
		        IDENTITY_SLOT(places, identity_of(lot.inside.reading), identity_of(type));
		if (!*slot)
			*slot = g_array_set_size(all, all->len + 1)->len;
		struct typed_lots *lots = &g_array_index(all, struct typed_lots, *slot - 1);
		lots->first = lots->type ? lots->first : lot;
		lots->type = type;
		lots->instances += lot.blocks * lot_instances(lot);
		lots->other_reading = process_reading(lot.process, other_view);
		lots->other_words = lots->other_words ?: lot.other_words;
	}
	g_array_sort(all, compare_weights);
	for (guint i = 0; i < all->len; i++) {
		survey->lots = g_array_index(all, struct typed_lots, i);
		survey->budget = MAX_SURVEYED_MEMBERS;
		survey_type(survey, survey->lots.type, survey->lots.instances, 0);
	}
}

static uint64_t uses_in_row(const struct judged *judged)
{
	return (uint64_t)ceil((double)judged->in_row * (double)judged->use.used /
	                      (double)MAX(judged->use.instances, 1));
}

static const char *null_word(const struct member *member)
{
	// Where None is a value that the payload cannot have, zero is a Some.
	if (member->type && g_str_has_prefix(member->type->name, "core::option::Option<"))
		return "None or zero";
	return member->value == VALUE_POINTER && member->elements == 1 ? "null"
	       : member->type && member->type->library                 ? "empty"
	                                                               : "zero";
}

static const char *width_words(uint8_t bytes)
{
	return bytes == 1 ? "one byte" : bytes == 2 ? "two bytes" : "four bytes";
}

static const char *subject_of(const struct search *search, const struct member_use *use,
                              bool is_array)
{
	const struct member *member = layout_member(use->type, use->member);
	const char *name = member->name ?: "(anonymous)";
	if (!use->type->by_offset)
		return search_text(search, "%s.%s", search_short_name(search, use->type->name),
		                   name);
	const char *what =
	        member->type ? search_text(search, "the %s at ", member->type->name)
	        : member->size_bits > 8 * POINTER_BYTES
	                ? search_text(search, "the struct of %" G_GUINT64_FORMAT " B at ",
	                              member->size_bits / 8)
	                : "";
	return search_text(search, "%s%s of the %" G_GUINT64_FORMAT " B %s", what, name,
	                   use->type->size, is_array ? "element" : "block");
}

static void propose_narrow(struct search *search, const struct row *row, struct proposal proposal,
                           uint64_t bytes, const char *text)
{
	proposal.finding.kind = &narrow_kind;
	proposal.finding.needed_bytes = (uint32_t)bytes;
	proposal.brief = proposal.brief ?: "narrow";
	proposal.edit = (struct member_edit){proposal.edit.index, EDIT_NARROW, (uint32_t)bytes};
	search_propose(search, search_observed(search, row, proposal), "%s", text);
}

// A number, an array or a string that could take less room.
static void propose_smaller(struct search *search, const struct row *row,
                            const struct judged *judged, struct proposal proposal,
                            const char *subject)
{
	const struct member_use *use = &judged->use;
	const struct member *member = layout_plain_member(layout_member(use->type, use->member));
	uint64_t elements = MIN(use->needed_elements ?: member->elements, member->elements);
	uint64_t each = use->needed_bytes ?: member->size_bits / 8 / MAX(member->elements, 1);
	const char *width =
	        !use->needed_bytes
	                ? NULL
	                : search_text(search, "%s: %s%s would do",
	                              use->is_flag && member->value != VALUE_ENUM
	                                      ? "is a flag, 0 or 1"
	                                      : search_text(search, "never needs more than %d bits",
	                                                    8 * use->needed_bytes),
	                              width_words(use->needed_bytes),
	                              member->elements > 1 ? " each" : "");
	if (use->needed_elements) {
		proposal.brief = width ? "shorten and narrow" : "shorten";
		propose_narrow(search, row, proposal, elements * each,
		               search_text(search,
		                           "%s never uses more than %" G_GUINT64_FORMAT
		                           " of its %" G_GUINT64_FORMAT " elements%s%s",
		                           subject, elements, member->elements,
		                           width ? ", and " : ": shorten it", width ?: ""));
	} else if (width) {
		propose_narrow(search, row, proposal, elements * each,
		               search_text(search, "%s %s", subject, width));
	} else if ((proposal.cost_bytes = interning_cost_bytes(search, judged->lot, use,
	                                                       uses_in_row(judged))) >= 0) {
		proposal.brief = "point to interned";
		propose_narrow(search, row, proposal, POINTER_BYTES,
		               search_text(search,
		                           "%s holds strings that repeat: once they are interned, "
		                           "a pointer would do",
		                           subject));
	}
}

static void propose(struct search *search, const struct row *row, const struct judged *judged)
{
	const struct member_use *use = &judged->use;
	const struct member *member = layout_member(use->type, use->member);
	const char *own_name = member->name ?: "(anonymous)";
	const char *name = use->type->by_offset
	                           ? own_name
	                           : search_text(search, "%s.%s", use->type->name, own_name);
	const char *subject = subject_of(search, use, lot_instances(judged->lot) > 1);
	struct proposal proposal = {
	        .finding = {.member = name, .member_type = use->type, .member_index = use->member},
	        .edit = {use->member, EDIT_DROP, 0},
	};
	g_autofree char *all = count_text((int64_t)use->instances);
	if (!use->used || use->is_constant) {
		const struct reading *reading = judged->lot.inside.reading;
		proposal.finding.kind = &unused_kind;
		proposal.brief = "drop";
		search_propose(search, search_observed(search, row, proposal),
		               "%s %s%s in all %s%s: drop it", subject,
		               use->used ? "has the same value" : "is ",
		               use->used ? "" : null_word(member), all,
		               reading->read_bytes < reading->footprint_bytes ? " that were read"
		                                                              : "");
		return;
	}
	propose_smaller(search, row, judged, proposal, subject);
	// A small number is better narrowed than looked up.
	if (use->used > use->instances / MAX_RARE_PART || member->size_bits < 8 * POINTER_BYTES ||
	    (use->needed_bytes == 1 && layout_plain_member(member)->elements == 1))
		return;
	bool is_small = member->size_bits == 8 * POINTER_BYTES;
	uint64_t uses = uses_in_row(judged);
	proposal.finding.kind = &rare_kind;
	proposal.brief = "move out";
	proposal.edit.kind = is_small ? EDIT_DROP : EDIT_MOVE_OUT;
	proposal.cost_bytes = is_small ? (int64_t)(uses * SIDE_TABLE_ENTRY_BYTES) : 0;
	proposal.uses = is_small ? 0 : uses;
	const char *share = search_percent(search, (int64_t)(use->instances - use->used),
	                                   (int64_t)use->instances);
	search_propose(search, search_observed(search, row, proposal),
	               "%s is %s in %s: move it out of line", subject, null_word(member), share);
}

void find_members(struct search *search, const struct row *row)
{
	if (!row->figures.read_bytes)
		return;
	g_autoptr(GArray) judged = g_array_new(false, false, sizeof(struct judged));
	g_autoptr(GHashTable) is_added = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) lacking = g_hash_table_new(NULL, NULL);
	struct survey survey = {
	        .table = search->table, .judged = judged, .is_added = is_added, .lacking = lacking};
	survey_row(&survey, row);
	guint first = search->proposals->len;
	for (guint i = 0; i < judged->len && search->proposals->len - first < MAX_PROPOSALS; i++) {
		const struct judged *one = &g_array_index(judged, struct judged, i);
		if (!g_hash_table_contains(lacking, one->use.type))
			propose(search, row, one);
	}
	// Several may drop a size class where none does alone, but if all together do not, none is
	// news.
	if (search->proposals->len > first &&
	    !search_is_notable(search,
	                       choice_best_saving(search->table, row, search->proposals, first)))
		g_array_set_size(search->proposals, first);
}
