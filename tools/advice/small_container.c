// Maps, sets and lists with so few entries that a sorted vector would cost far less.
#include "advice/kinds.h"
#include "analysis/type_label.h"
#include "base/number_text.h"
#include "layout/layout.h"

#include <math.h>

#define MAX_MEAN_ENTRIES 16
#define VECTOR_BYTES 24
// What a holder of unknown size is sure to save when a map in it becomes a vector.
#define LEAST_HOLDER_BYTES 16
#define SPREAD_STEPS 8

static const struct finding_kind kind = {
        "small_container",
        "Links and idle slots take more room than the entries. A few entries are found as fast in "
        "a sorted vector that is sized to fit.",
        PROOF_ENTRIES_MOVED};

// The containers that a lot's blocks are parts of.
struct containers {
	uint64_t count; // 0 unless they are many and small
	double entries; // of each, in the mean
	bool is_even;
	double blocks;        // of the lot's kind, in each
	uint64_t entry_bytes; // 0 for blocks that hold no entries
	uint64_t holder_saving_bytes;
	const struct owner *member; // that is the container; or NULL
};

static int count_containers_named(const char *name, size_t length)
{
	int count = 0;
	for (const char *end = name; (end = strchr(end + 1, '<')) && end <= name + length;)
		count += (end - name >= 3 && (!g_ascii_strncasecmp(end - 3, "map", 3) ||
		                              !g_ascii_strncasecmp(end - 3, "set", 3))) ||
		         (end - name >= 4 && !g_ascii_strncasecmp(end - 4, "list", 4));
	return count;
}

// The lot's owner, if that is one map, set or list with no other inside it.
static const struct owner *member_of(struct lot lot)
{
	const struct owner *owner = lot.owner;
	const struct member *member = owner && owner->kind == OWNER_MEMBER
	                                      ? layout_member(owner->holder, owner->member)
	                                      : NULL;
	const struct type *type = member && member->elements == 1 ? member->type : NULL;
	return type && type->library && type->name[0] &&
	                       count_containers_named(type->name, strcspn(type->name, "<")) == 1 &&
	                       count_containers_named(type->name, strlen(type->name)) == 1
	               ? owner
	               : NULL;
}

static uint64_t node_entry_bytes(struct lot lot)
{
	const struct member *value = typing_node_value(lot.bucket->typing);
	const struct type *words = lot_edited_type(lot);
	return value                              ? value->size_bits / 8
	       : words && words_link_bytes(words) ? words->size - words_link_bytes(words)
	                                          : 0;
}

// A hash table's buckets go with its nodes.
static bool is_bucket_array(const struct typing *typing)
{
	return typing && typing->type && typing->shape == SHAPE_ARRAY &&
	       strcasestr(typing->type->name, "hash_node");
}

// Rust keeps the entries of a small map in the arrays of one block.
static void measure_slots(const struct type *type, const struct member_use *use,
                          struct containers *containers)
{
	static const char *const arrays[] = {"keys", "vals", "buckets", NULL};
	for (uint32_t i = 0; type->library && i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		if (member->elements < 2 || !member->name || !g_strv_contains(arrays, member->name))
			continue;
		containers->entry_bytes += member->size_bits / 8 / member->elements;
		containers->entries = (double)MIN(use->most_entries, member->elements);
		containers->blocks = 1;
		containers->is_even = true;
	}
}

static struct containers measure_member(const struct table *table, struct lot lot,
                                        const struct owner *owner)
{
	const struct member_use *use =
	        inside_member_use(table, lot.inside.reading, owner->holder, owner->member);
	struct containers containers = {
	        .count = owner->containers,
	        .is_even = use && use->is_even,
	        .entry_bytes = node_entry_bytes(lot),
	        .holder_saving_bytes = search_holder_saving(lot, VECTOR_BYTES),
	        .member = owner,
	};
	// The holders of empty ones shrink too. Where nearly all are, that is a rare member's
	// saving.
	if (use && owner->containers && use->used > use->instances / MAX_RARE_PART &&
	    use->instances > owner->containers)
		containers.holder_saving_bytes =
		        containers.holder_saving_bytes * use->instances / owner->containers;
	if (containers.entry_bytes || is_bucket_array(lot.bucket->typing))
		containers.blocks = containers.entries =
		        (double)owner->nodes / (double)MAX(owner->containers, 1);
	else if (use && typing_is_record(lot.bucket->typing))
		measure_slots(lot.bucket->typing->type, use, &containers);
	return containers;
}

static struct containers measure_nodes(struct lot lot)
{
	const GArray *counts = lot.inside.reading->node_counts;
	for (guint i = 0; i < counts->len; i++) {
		struct node_count count = g_array_index(counts, struct node_count, i);
		double entries = (double)count.nodes / (double)count.containers;
		if (count.type == lot_edited_type(lot) && node_entry_bytes(lot))
			return (struct containers){
			        count.containers,
			        entries,
			        count.nodes % count.containers == 0,
			        entries,
			        node_entry_bytes(lot),
			        strstr(count.type->name, "list_node<") ? 0 : LEAST_HOLDER_BYTES,
			        NULL};
	}
	return (struct containers){0};
}

static struct containers measure(const struct table *table, struct lot lot)
{
	const struct type *type = lot_edited_type(lot);
	if (!lot.inside.contents || !type)
		return (struct containers){0};
	const struct owner *member = member_of(lot);
	struct containers containers =
	        member ? measure_member(table, lot, member) : measure_nodes(lot);
	if (containers.count < MIN_JUDGED_INSTANCES || containers.entries < 1 ||
	    containers.entries > MAX_MEAN_ENTRIES)
		containers.count = 0;
	return containers;
}

// Lengths that differ are taken to lie evenly around their mean, which evens out the rounding.
static double vector_bytes(struct lot lot, struct containers containers, uint64_t entry_bytes)
{
	double bytes = 0, spread = containers.is_even ? 0 : containers.entries - 1;
	for (int step = 0; step < SPREAD_STEPS; step++) {
		double whole, part = modf(containers.entries +
		                                  spread * ((2.0 * step + 1) / SPREAD_STEPS - 1),
		                          &whole);
		uint64_t fewer = (uint64_t)whole * entry_bytes;
		bytes += (1 - part) * (double)block_cost_footprint(lot_cost(lot, fewer)) +
		         part * (double)block_cost_footprint(lot_cost(lot, fewer + entry_bytes));
	}
	return bytes / SPREAD_STEPS;
}

static void apply(const struct table *table, G_GNUC_UNUSED const struct proposal *proposal,
                  struct lot lot, struct outcome *outcome)
{
	struct containers containers = measure(table, lot);
	if (!containers.count)
		return;
	if (containers.entry_bytes) {
		// In a block with slots, what members save is that of all its slots.
		uint64_t fewer = node_entry_bytes(lot) ? outcome->fewer_bytes : 0;
		double bytes =
		        vector_bytes(lot, containers,
		                     containers.entry_bytes - MIN(fewer, containers.entry_bytes));
		outcome->cost_bytes += (int64_t)((double)outcome->blocks / containers.blocks *
		                                 (bytes - (double)containers.holder_saving_bytes));
	}
	outcome->blocks = 0;
}

static const char *noun_of(const struct search *search, const struct row *row,
                           struct containers containers)
{
	const struct owner *owner = containers.member;
	g_autofree char *name =
	        owner ? g_strdup(layout_member(owner->holder, owner->member)->type->name)
	              : type_label(search->table, row);
	if (!name)
		return "maps or sets";
	name[strcspn(name, "<")] = '\0';
	return strcasestr(name, "list") ? "lists" : strcasestr(name, "set") ? "sets" : "maps";
}

void find_small_container(struct search *search, const struct row *row)
{
	struct containers first = {0};
	double entry_bytes = 0;
	for (guint i = 0; row->figures.read_bytes && i < row->lots->len; i++) {
		struct containers containers = measure(search->table, row_lot(row, i));
		if (!containers.count)
			continue;
		first = first.count ? first : containers;
		entry_bytes += (double)row_lot(row, i).blocks / containers.blocks *
		               containers.entries * (double)containers.entry_bytes;
	}
	if (!first.count)
		return;
	struct finding finding = {.kind = &kind,
	                          .member = first.member ? first.member->name : NULL,
	                          .moved_bytes = (int64_t)entry_bytes};
	struct proposal proposal =
	        search_observed(search, row, (struct proposal){.finding = finding, .apply = apply});
	if (!search_is_notable(search, proposal.finding.saving_bytes))
		return;
	const char *noun = noun_of(search, row, first);
	const char *holder = first.member ? search_short_name(search, first.member->name)
	                                  : search_holder_of(search, row);
	bool is_list = g_str_equal(noun, "lists");
	g_autofree char *count = count_text((int64_t)first.count);
	g_autofree char *saving = bytes_text(proposal.finding.saving_bytes);
	proposal.brief = is_list ? "use a vector" : "use a sorted vector";
	search_propose(search, proposal, "%s %s%s%s hold %.3g entr%s %s: a %svector saves %s",
	               count, noun, holder ? " in " : "", holder ?: "", first.entries,
	               first.entries == 1 ? "y" : "ies", first.is_even ? "each" : "on average",
	               is_list ? "" : "sorted ", saving);
}
