#include "code/code_set.h"

struct code_set {
	GHashTable *binaries;
	GHashTable *codes; // module -> struct code
};

struct code_set *code_set_new(GHashTable *binaries)
{
	struct code_set *set = g_new(struct code_set, 1);
	*set = (struct code_set){
	        binaries, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)code_free)};
	return set;
}

void code_set_free(struct code_set *set)
{
	g_hash_table_unref(set->codes);
	g_free(set);
}

struct code *code_set_at(struct code_set *set, const struct location *location)
{
	struct binary *binary = g_hash_table_lookup(set->binaries, location->module);
	if (!binary ||
	    !g_hash_table_contains(binary->return_addresses, GSIZE_TO_POINTER(location->address)))
		return NULL;
	struct code *code = g_hash_table_lookup(set->codes, location->module);
	if (!code) {
		code = code_new(binary);
		g_hash_table_insert(set->codes, location->module, code);
	}
	return code;
}
