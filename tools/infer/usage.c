#include "infer/usage.h"

static guint hash_key(const void *data)
{
	const struct usage_key *key = data;
	return (guint)(key->address * 31 + key->argument + 7 * key->depth);
}

static gboolean same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct usage_key));
}

static void free_usage(void *data)
{
	g_array_unref(((struct usage *)data)->clues);
	g_free(data);
}

bool usages_intern(struct usage_key key, struct usage **usage)
{
	if (!key.code->usages)
		key.code->usages = g_hash_table_new_full(hash_key, same_key, g_free, free_usage);
	GHashTable *usages = key.code->usages;
	*usage = g_hash_table_lookup(usages, &key);
	if (*usage)
		return false;
	*usage = g_new0(struct usage, 1);
	(*usage)->code = key.code;
	(*usage)->clues = g_array_new(FALSE, FALSE, sizeof(struct clue));
	g_hash_table_insert(usages, g_memdup2(&key, sizeof(key)), *usage);
	return true;
}

bool usage_passes_size_on(const struct usage *usage)
{
	for (int i = 0; i < USAGE_ARGUMENTS && usage->code->architecture; i++) {
		struct value argument = usage->arguments[i];
		if (argument.base == BASE_NONE && !argument.offset &&
		    machine_argument_number(usage->code->architecture, argument) >= 0)
			return true;
	}
	return false;
}
