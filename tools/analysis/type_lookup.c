#include "analysis/type_lookup.h"

#include "analysis/inside.h"
#include "analysis/short_name.h"
#include "analysis/type_label.h"
#include "base/failure.h"
#include "layout/layout.h"

#include <string.h>

#define MAX_LISTED_NAMES 5

enum match {
	MATCH_EXACT,
	MATCH_ANY_CASE,
	MATCH_WITHOUT_SCOPE,
	MATCH_LABEL,
	MATCH_PART_OF_BLOCK_TYPE, // most other types are the insides of a library's
	MATCH_PART,
	MATCH_COUNT
};

// Compilers and people space template arguments differently.
static char *without_spaces(const char *name)
{
	g_auto(GStrv) words = g_strsplit(name, " ", -1);
	return g_strjoinv("", words);
}

static char *bare_name(const char *typed)
{
	g_autoptr(GRegex) trimmings = g_regex_new(
	        "^(?:(?:const|struct|class|union|@interface)\\s+)+|\\s*(?:\\*|\\[\\d*\\]|\\+)+$",
	        G_REGEX_RAW, 0, NULL);
	g_autofree char *name = g_regex_replace_literal(trimmings, typed, -1, 0, "", 0, NULL);
	return without_spaces(name);
}

static bool matches(const char *type_name, const char *wanted, enum match match)
{
	g_autofree char *name = without_spaces(type_name);
	if (match == MATCH_EXACT)
		return strcmp(name, wanted) == 0;
	if (match == MATCH_ANY_CASE)
		return g_ascii_strcasecmp(name, wanted) == 0;
	if (match >= MATCH_PART_OF_BLOCK_TYPE)
		return *wanted && strcasestr(name, wanted);
	g_autofree char *scoped = g_strconcat("::", wanted, NULL);
	return g_str_has_suffix(name, scoped);
}

// As a report shows it, or as a program writes it.
static bool has_label(GHashTable *short_names, const char *type_name, const char *wanted)
{
	g_autofree char *label = type_label_of_name(short_names, type_name);
	g_autofree char *name = short_name(short_names, type_name, false);
	g_autofree char *wanted_name = short_name(short_names, wanted, false);
	g_autofree char *plain = without_spaces(wanted_name);
	g_autofree char *storage = g_strconcat("<", name, "> storage", NULL);
	g_autofree char *ending = without_spaces(storage);
	return matches(label, plain, MATCH_EXACT) || matches(name, plain, MATCH_EXACT) ||
	       (g_str_has_suffix(plain, ending) &&
	        strchr(plain, '<') == strchr(plain, '\0') - strlen(ending));
}

static bool has_one_name(const GPtrArray *types, const char *typed, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (guint i = 0; i < types->len && names->len <= MAX_LISTED_NAMES; i++) {
		const char *name = ((const struct type *)types->pdata[i])->name;
		if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names,
			                names->len < MAX_LISTED_NAMES ? (char *)name : "...");
	}
	if (names->len == 1)
		return true;
	g_ptr_array_add(names, NULL);
	g_autofree char *list = g_strjoinv("; ", (char **)names->pdata);
	return fail(error, "'%s' may mean several types; name one of %s", typed, list);
}

GPtrArray *type_lookup(const struct profile *profile, const char *name, GError **error)
{
	g_autofree char *wanted = bare_name(name);
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	g_autoptr(GHashTable) block_types = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < profile->typings->len; i++)
		g_hash_table_add(
		        block_types,
		        (gpointer)((const struct typing *)profile->typings->pdata[i])->type);
	g_autoptr(GHashTable) short_names = short_names_new(profile);
	for (int match = 0; match < MATCH_COUNT && types->len == 0; match++) {
		for (guint i = 0; i < profile->types->len; i++) {
			struct type *type = profile->types->pdata[i];
			if (match == MATCH_PART_OF_BLOCK_TYPE &&
			    !g_hash_table_contains(block_types, type))
				continue;
			if (type->name &&
			    (match == MATCH_LABEL ? has_label(short_names, type->name, wanted)
			                          : matches(type->name, wanted, match)))
				g_ptr_array_add(types, type);
		}
	}
	if (types->len == 0) {
		fail(error,
		     "the capture has no type '%s'; report --by type lists its types, and C and "
		     "C++ "
		     "types need a build with -g",
		     name);
		return NULL;
	}
	return has_one_name(types, name, error) ? g_steal_pointer(&types) : NULL;
}

static void add_up(const struct table *table, struct row *row)
{
	row->figures = (struct figures){0};
	row->typing = row->share_count ? row->shares[0].bucket->typing : NULL;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct figures figures = share_figures(table, row->shares[i]);
		const struct typing *typing = row->shares[i].bucket->typing;
		figures_add(&row->figures, &figures, 1);
		row->asked |= row->shares[i].bucket->asked;
		if (row->typing && (!typing || typing->type != row->typing->type ||
		                    typing->shape != row->typing->shape))
			row->typing = NULL;
	}
}

struct row type_lookup_row(const struct table *table, const struct type *type, GArray *shares)
{
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = g_array_index(table->shares, struct share, i);
		if (share.bucket->typing && share.bucket->typing->type == type)
			g_array_append_val(shares, share);
	}
	struct row row = {
	        .type_name = type->name,
	        .shares = (const struct share *)shares->data,
	        .share_count = shares->len,
	};
	add_up(table, &row);
	return row;
}

static bool holds(GHashTable *known, const struct type *outer, int depth)
{
	gpointer result = NULL;
	if (!outer || depth >= LAYOUT_MAX_DEPTH ||
	    g_hash_table_lookup_extended(known, outer, NULL, &result))
		return result != NULL;
	bool found = false;
	for (uint32_t i = 0; !found && i < layout_member_count(outer); i++)
		found = holds(known, layout_member(outer, i)->type, depth + 1);
	g_hash_table_insert(known, (gpointer)outer, GINT_TO_POINTER(found));
	return found;
}

GPtrArray *type_lookup_holders(const struct table *table, const struct type *type)
{
	GPtrArray *rows = g_ptr_array_new();
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(known, (gpointer)type, GINT_TO_POINTER(true));
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		// Hash tables of different sizes have one name, and so share a row.
		const struct typing *typing =
		        row->share_count ? row->shares[0].bucket->typing : NULL;
		if (typing && typing->type != type && holds(known, typing->type, 0))
			g_ptr_array_add(rows, row);
	}
	return rows;
}

static bool find_shape(const struct type *type, const struct bucket *bucket,
                       enum block_shape *shape)
{
	uint64_t payload = bucket->min_requested - bucket->header_bytes;
	bool one_size = bucket->min_requested == bucket->max_requested;
	const struct member *tail = layout_flexible_member(type);
	if (one_size && payload == type->size)
		*shape = SHAPE_SINGLE;
	else if (tail && payload * 8 >= tail->offset_bits)
		*shape = SHAPE_TAILED;
	else if (type->size && payload >= type->size)
		*shape = payload % type->size == 0 ? SHAPE_ARRAY : SHAPE_TAILED;
	else
		return false;
	return true;
}

bool type_lookup_assign(struct profile *profile, const struct table *table, struct row *row,
                        const struct type *type)
{
	const struct typing *typings[SHAPE_TAILED + 1] = {0};
	bool fitted = false;
	for (uint32_t i = 0; i < row->share_count; i++) {
		// The table only borrows the profile's buckets.
		struct bucket *bucket = (struct bucket *)row->shares[i].bucket;
		enum block_shape shape = SHAPE_SINGLE;
		if (!find_shape(type, bucket, &shape))
			continue;
		if (!typings[shape])
			typings[shape] = profile_add_typing(
			        profile, (struct typing){.type = type,
			                                 .shape = shape,
			                                 .evidence = "named with --type"});
		bucket->typing = typings[shape];
		fitted = true;
	}
	if (fitted) {
		add_up(table, row);
		row->type_name = type->name;
	}
	return fitted;
}
