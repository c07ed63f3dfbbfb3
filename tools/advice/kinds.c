#include "advice/kinds.h"

#include "analysis/objc_sites.h"
#include "common/objc_libraries.h"
#include "layout/objc_class.h"

// Changes are applied in this order, so those to members come before the reordering. Of two that
// save as much, the earlier is advised.
static const struct {
	row_finder *in_row;
	process_finder *in_processes;
	bool in_small_rows; // one edit reaches many rows, and it is their sum that counts
	bool in_objects;    // the program decides what objects hold, if not how they are stored
	bool in_storage;    // and so what a framework keeps for them, and how much room it reserves
} kinds[] = {
        {.in_row = find_members},
        {.in_row = find_reorder, .in_small_rows = true},
        {.in_row = find_small_container},
        {.in_row = find_duplicates, .in_objects = true, .in_storage = true},
        {.in_row = find_spare_capacity, .in_storage = true},
        {.in_row = find_shave},
        {.in_row = find_use_slack},
        {.in_row = find_pool},
        {.in_processes = find_trims},
        {.in_row = find_pinning, .in_processes = find_pinning_sites, .in_objects = true},
};

// How a language's runtime sizes its own blocks is not the user's to change.
static bool is_runtime_detail(const struct table *table, const struct row *row)
{
	static const char *const runtimes[] = {
	        "libc.so", "ld-linux", "libstdc++.so",
	        "_IO_2_1_", // libc's standard streams
	};
	// Without stacks, only the owner tells.
	const char *name = row->module ? row->module->name : table->is_walked ? row->owner : NULL;
	for (size_t i = 0; name && !typing_is_record(row->typing) && i < G_N_ELEMENTS(runtimes);
	     i++)
		if (g_str_has_prefix(name, runtimes[i]))
			return true;
	return false;
}

// Nor is what a library of the system sets up for itself while it is loaded.
static bool is_system_setup(const struct table *table, const struct row *row)
{
	if (!row->module || !row->share_count ||
	    !(g_str_has_prefix(row->module->path, "/usr/lib/") ||
	      g_str_has_prefix(row->module->path, "/lib/")))
		return false;
	const struct module *outermost = NULL;
	for (struct call call = {row->shares[0].bucket->stack, 0}; !call_is_root(call);
	     call = call_caller(table->sites->profile, call))
		outermost = call_location(table->sites->profile, call)->module;
	return outermost && g_str_has_prefix(outermost->name, "ld-linux");
}

static bool is_mostly(const struct table *table, const struct row *row,
                      bool (*test)(struct sites *sites, const struct bucket *bucket))
{
	uint64_t bytes[2] = {0};
	for (uint32_t i = 0; table->sites->objc_modules && i < row->share_count; i++) {
		const struct bucket *bucket = row->shares[i].bucket;
		bytes[test(table->sites, bucket)] +=
		        bucket_amount(bucket, table->query.view).usable_bytes *
		        share_weight(row->shares[i]);
	}
	return bytes[true] > bytes[false];
}

// Without stacks, blocks that have no type and hang from a framework's objects are its storage.
static bool is_behind_framework(const struct table *table, const struct row *row)
{
	const struct owner *owner =
	        table->is_walked && row->share_count && !row->figures.typed_bytes
	                ? inside_owner(row->shares[0], table->query.view)
	                : NULL;
	return owner && owner->has_framework_objects;
}

bool kinds_may_find(const struct search *search, const struct row *row)
{
	bool may_find = row->figures.footprint_bytes >= search->notable_bytes;
	for (uint32_t i = 0; !may_find && row_type(row) && i < row->share_count; i++)
		may_find = reordering_may_shrink(search->table, row->shares[i].bucket->typing);
	return may_find;
}

void kinds_search_row(struct search *search, const struct row *row)
{
	// A binary shows layouts, and nothing of how they are used.
	if (table_audit(search->table)) {
		find_reorder(search, row);
		return;
	}
	const struct type *type = row_type(row);
	bool is_frameworks_own =
	        search->table->is_walked && row->owner && objc_library_named(row->owner);
	bool is_large = row->figures.footprint_bytes >= search->notable_bytes && !is_frameworks_own;
	bool is_object = type && type->kind == TYPE_OBJC_CLASS && !objc_class_is_association(type);
	// Nor is how a framework builds what it is asked for, though that is charged to the user's
	// code.
	bool is_users = !is_mostly(search->table, row, objc_sites_is_internal) &&
	                !is_behind_framework(search->table, row);
	search->in_framework = is_large && !is_users && !is_object &&
	                       !is_mostly(search->table, row, objc_sites_is_gnu_only);
	bool is_own = is_large && is_users && !is_runtime_detail(search->table, row) &&
	              !is_system_setup(search->table, row);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_row && (is_own || (is_large && is_object && kinds[i].in_objects) ||
		                        (search->in_framework && kinds[i].in_storage) ||
		                        (is_users && kinds[i].in_small_rows)))
			kinds[i].in_row(search, row);
}

void kinds_search_processes(struct search *search)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_processes)
			kinds[i].in_processes(search);
}
