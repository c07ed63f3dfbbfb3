#include "code/code_set.h"

struct code_set {
	GHashTable *binaries;
};

struct code_set *code_set_new(GHashTable *binaries)
{
	struct code_set *set = g_new(struct code_set, 1);
	set->binaries = binaries;
	return set;
}

void code_set_free(struct code_set *set)
{
	g_free(set);
}

struct code *code_of(struct binary *binary)
{
	if (!binary->decoded) {
		binary->decoded = code_new(binary);
		binary->free_decoded = (GDestroyNotify)code_free;
	}
	return binary->decoded;
}

struct code *code_set_at(struct code_set *set, const struct location *location)
{
	struct binary *binary = g_hash_table_lookup(set->binaries, location->module);
	if (!binary ||
	    !g_hash_table_contains(binary->return_addresses, GSIZE_TO_POINTER(location->address)))
		return NULL;
	return code_of(binary);
}
