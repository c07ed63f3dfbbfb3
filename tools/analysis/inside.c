#include "analysis/inside.h"

#include "analysis/pricing.h"
#include "base/identity.h"
#include "base/order.h"
#include "base/word_map.h"

// Fewer blocks than this share say too little of the rest.
#define MAX_SCALE 4
#define MAX_NODE_DEPTH 3

static const struct holding *holding_at(struct inside inside, uint32_t index)
{
	return &g_array_index(inside.reading->holdings, struct holding,
	                      inside.contents->holdings.first + index);
}

static const struct owner *owner_at(const struct reading *reading, uint32_t index)
{
	return &g_array_index(reading->owners, struct owner, index);
}

struct inside inside_of(struct share share, enum view view)
{
	struct inside inside = {process_reading(share.process, view),
	                        process_contents(share.process, share.bucket, view), 0, 0};
	if (!inside.reading || !inside.contents || !inside.contents->blocks)
		return (struct inside){.reading = inside.reading};
	double blocks = (double)share.bucket->blocks[view];
	inside.scale = MIN(blocks / (double)inside.contents->blocks,
	                   share.process->sample_bytes ? blocks : MAX_SCALE);
	inside.duplicates = share.holding ? (uint64_t)(blocks * (double)share.holding->duplicates /
	                                                       (double)share.holding->blocks +
	                                               0.5)
	                                  : inside_scaled(inside, inside.contents->duplicates);
	inside.duplicates = MIN(inside.duplicates, share.bucket->blocks[view]);
	return inside;
}

static int64_t part_of(int64_t bytes, uint64_t part, uint64_t whole)
{
	return (int64_t)((double)bytes * (double)MIN(part, whole) / (double)whole + 0.5);
}

// More blocks than were seen need not pin more.
static void add_residence(struct share share, enum view view, struct figures *figures)
{
	const struct bucket_contents *contents =
	        process_contents(share.process, share.bucket, view);
	if (!contents || !contents->residence.blocks || !contents->residence.footprint_bytes ||
	    !figures->blocks)
		return;
	struct residence residence = contents->residence;
	figures->accounted_bytes = figures->footprint_bytes;
	figures->resident_bytes = part_of(figures->footprint_bytes, residence.resident_bytes,
	                                  residence.footprint_bytes);
	figures->pinned_bytes = part_of((int64_t)residence.pinned_bytes, share.bucket->blocks[view],
	                                residence.blocks);
}

static void add_figures(struct share share, enum view view, struct figures *figures)
{
	struct inside inside = inside_of(share, view);
	if (!inside.contents || !figures->blocks)
		return;
	uint64_t blocks = share.bucket->blocks[view],
	         request = pricing_mean_request(share.bucket, view);
	int64_t footprint = figures->footprint_bytes;
	figures->read_bytes = footprint;
	figures->duplicate_bytes = part_of(footprint, inside.duplicates, blocks);
	figures->resident_bytes =
	        footprint - (int64_t)MIN(inside_scaled(inside, inside.contents->absent_bytes),
	                                 (uint64_t)footprint);
	double spare = 0;
	for (uint32_t i = 0; i < inside.contents->fills.count; i++) {
		struct fill fill = inside_fill(inside, i);
		spare += (double)fill.blocks * (double)(request - MIN(fill.kept_bytes, request));
	}
	figures->spare_bytes =
	        (int64_t)MIN(spare * inside.scale + 0.5, (double)figures->requested_bytes);
	figures->traced_bytes = inside.contents->holdings.count ? footprint : 0;
	for (uint32_t i = 0; i < inside.contents->holdings.count; i++) {
		const struct holding *holding = holding_at(inside, i);
		if (holding->owner == OWNER_UNREACHABLE &&
		    (!share.holding || share.holding == holding))
			figures->unreachable_bytes =
			        share.holding
			                ? footprint
			                : part_of(footprint, inside_scaled(inside, holding->blocks),
			                          blocks);
	}
}

struct figures share_bucket_figures(const struct table *table, struct share share)
{
	struct figures figures = pricing_figures(
	        table->layouts, share.bucket, table->query.view,
	        allocator_model_for_pages(table->query.model, share.process->page_bytes));
	add_figures(share, table->query.view, &figures);
	add_residence(share, table->query.view, &figures);
	return figures;
}

struct figures share_figures(const struct table *table, struct share share)
{
	if (share_weight(share) == 1)
		return share_bucket_figures(table, share);
	struct figures sum = {0}, each = share_bucket_figures(table, share);
	figures_add(&sum, &each, share_weight(share));
	return sum;
}

const struct type *inside_other_words(struct share share, enum view view)
{
	const struct bucket_contents *own = process_contents(share.process, share.bucket, view);
	const struct bucket_contents *other =
	        own && own->words
	                ? process_contents(share.process, share.bucket, inside_other_view(view))
	                : NULL;
	return other ? other->words : NULL;
}

const struct owner *inside_owner(struct share share, enum view view)
{
	struct inside inside = inside_of(share, view);
	if (!inside.contents || !inside.contents->holdings.count)
		return NULL;
	return owner_at(inside.reading, (share.holding ?: holding_at(inside, 0))->owner);
}

// A copy of the bucket with that many of its blocks. The bytes of one with several sizes are dealt
// out so that the parts add up.
static struct bucket *part_of_bucket(struct table *table, const struct bucket *bucket,
                                     uint64_t before, uint64_t blocks)
{
	enum view view = table->query.view;
	struct bucket part = bucket_copy(bucket);
	uint64_t all = bucket->blocks[view];
	part.blocks[view] = blocks;
	if (part.irregular) {
		struct amount *amount = &part.irregular[view];
		uint64_t *fields[] = {&amount->blocks, &amount->requested_bytes,
		                      &amount->round16_bytes, &amount->usable_bytes,
		                      &amount->overhead_bytes};
		for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
			*fields[i] =
			        (uint64_t)((unsigned __int128)*fields[i] * (before + blocks) / all -
			                   (unsigned __int128)*fields[i] * before / all);
		g_ptr_array_add(table->memory, part.irregular);
	}
	struct bucket *kept = g_memdup2(&part, sizeof(part));
	g_ptr_array_add(table->memory, kept);
	return kept;
}

GArray *inside_split_by_owner(struct table *table, const GArray *shares)
{
	enum view view = table->query.view;
	GArray *parts = g_array_sized_new(false, false, sizeof(struct share), shares->len);
	for (guint i = 0; i < shares->len; i++) {
		struct share share = g_array_index(shares, struct share, i);
		struct inside inside = inside_of(share, view);
		uint32_t count =
		        inside.contents && !share.holding ? inside.contents->holdings.count : 0;
		if (count < 2) {
			g_array_append_val(parts, share);
			continue;
		}
		// The largest holding is the first, and takes what is left over.
		uint64_t all = share.bucket->blocks[view], dealt = 0;
		for (uint32_t k = count; k--;) {
			const struct holding *holding = holding_at(inside, k);
			uint64_t blocks =
			        MIN(k ? inside_scaled(inside, holding->blocks) : all, all - dealt);
			if (!blocks)
				continue;
			struct share part = share;
			part.bucket = part_of_bucket(table, share.bucket, dealt, blocks);
			part.holding = holding;
			g_array_append_val(parts, part);
			dealt += blocks;
		}
	}
	return parts;
}

// The owner of more than half of the row: found by a majority vote, and then checked.
static const char *main_owner(const struct table *table, const struct row *row)
{
	const char *leader = NULL;
	double lead = 0, held = 0, all = 0;
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < row->share_count; i++) {
			struct share share = row_share(row, i);
			struct inside inside = inside_of(share, table->query.view);
			if (!inside.contents || !inside.contents->holdings.count)
				continue;
			const struct owner *owner = inside_owner(share, table->query.view);
			double bytes = (double)share.bucket->blocks[table->query.view] *
			               (double)(share.bucket->max_requested + 1) *
			               share_weight(share);
			double own = share.holding ? bytes
			                           : bytes * (double)holding_at(inside, 0)->blocks /
			                                     (double)inside.contents->blocks;
			if (pass) {
				all += bytes;
				held += owner->name == leader ? own : 0;
			} else if (owner->name == leader || own <= lead) {
				lead += owner->name == leader ? own : -own;
			} else {
				leader = owner->name;
				lead = own - lead;
			}
		}
	}
	return 2 * held > all ? leader : NULL;
}

const struct owner *inside_parent(const struct reading *reading, const struct owner *owner)
{
	return owner->parent ? owner_at(reading, owner->parent) : NULL;
}

static int compare_held(const void *left, const void *right)
{
	return ORDER(((const struct held *)right)->footprint_bytes,
	             ((const struct held *)left)->footprint_bytes);
}

GArray *inside_owners_of(const struct table *table, const struct row *row)
{
	GArray *all = g_array_new(false, false, sizeof(struct held));
	g_auto(WordMap) places = {0};
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row->shares[i];
		struct inside inside = inside_of(share, table->query.view);
		int64_t footprint = share_bucket_figures(table, share).footprint_bytes;
		for (uint32_t k = 0; inside.contents && k < inside.contents->holdings.count; k++) {
			const struct holding *holding = holding_at(inside, k);
			const struct owner *owner = owner_at(inside.reading, holding->owner);
			if (share.holding && share.holding != holding)
				continue;
			uint64_t number =
			        word_map_intern(&places, (uintptr_t)owner->name, all->len + 1);
			if (number > all->len)
				g_array_append_vals(all, &(struct held){inside.reading, owner, 0},
				                    1);
			g_array_index(all, struct held, number - 1).footprint_bytes +=
			        share_weight(share) * (share.holding
			                                       ? footprint
			                                       : part_of(footprint, holding->blocks,
			                                                 inside.contents->blocks));
		}
	}
	g_array_sort(all, compare_held);
	return all;
}

static void add_retained(struct table *table)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		g_hash_table_insert(rows, (char *)row->owner, row);
	}
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = table_share(table, i);
		const struct reading *reading = process_reading(share.process, table->query.view);
		int64_t bytes = share_figures(table, share).footprint_bytes;
		for (const struct owner *owner = inside_owner(share, table->query.view); owner;
		     owner = inside_parent(reading, owner)) {
			struct row *row = g_hash_table_lookup(rows, owner->name);
			if (row) {
				row->retained_bytes += bytes;
				row->is_member = owner->kind == OWNER_MEMBER;
			}
		}
	}
}

void inside_name_owners(struct table *table)
{
	bool by_owner = table->query.by == BY_OWNER;
	for (guint i = 0; table->totals.traced_bytes && !by_owner && i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		row->owner = main_owner(table, row);
	}
	if (by_owner)
		add_retained(table);
}

static const struct member *find_value(const struct type *type, int depth)
{
	static const char *const names[] = {"_M_storage", "__value_", NULL};
	for (uint32_t i = 0; depth < MAX_NODE_DEPTH && i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		const struct member *found =
		        layout_is_base(member) ? find_value(member->type, depth + 1)
		        : member->name && g_strv_contains(names, member->name) ? member
		                                                               : NULL;
		if (found)
			return found;
	}
	return NULL;
}

const struct member *typing_node_value(const struct typing *typing)
{
	if (!typing_is_record(typing) || !typing->type->library)
		return NULL;
	const char *name = typing->type->name, *node = strstr(name, "_node<");
	return node && node + strlen("_node") == strchr(name, '<') ? find_value(typing->type, 0)
	                                                           : NULL;
}

uint64_t words_link_bytes(const struct type *type)
{
	const struct type *first =
	        type->by_offset && layout_member_count(type) ? layout_member(type, 0)->type : NULL;
	return first && g_str_equal(first->name, TREE_LINKS_NAME) ? first->size : 0;
}

const struct member_use *inside_member_uses(const struct table *table,
                                            const struct reading *reading, const struct type *type,
                                            uint32_t *count)
{
	const struct member_use *uses = (const void *)reading->member_uses->data;
	uintptr_t *indexed = IDENTITY_SLOT(table->member_uses, identity_of(reading), 0);
	if (!*indexed) {
		*indexed = 1;
		for (guint i = reading->member_uses->len; i--;)
			*IDENTITY_SLOT(table->member_uses, identity_of(reading),
			               identity_of(uses[i].type)) = i + 1;
	}
	uintptr_t number =
	        *IDENTITY_SLOT(table->member_uses, identity_of(reading), identity_of(type));
	for (*count = 0; number && number - 1 + *count < reading->member_uses->len &&
	                 uses[number - 1 + *count].type == type;)
		++*count;
	return number ? &uses[number - 1] : NULL;
}

const struct member_use *inside_member_use(const struct table *table, const struct reading *reading,
                                           const struct type *type, uint32_t member)
{
	uint32_t count;
	const struct member_use *uses = inside_member_uses(table, reading, type, &count);
	for (uint32_t i = 0; i < count; i++)
		if (uses[i].member == member)
			return &uses[i];
	return NULL;
}
