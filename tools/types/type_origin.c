#include "types/type_origin.h"

struct type_origins {
	struct binary *binary;
	GHashTable *crates; // the names of the program's own; NULL until needed
};

static const char *const library_scopes[] = {"std::*", "__gnu_cxx::*", NULL};

static const char *const library_files[] = {
        "/usr/include/*",
        "/usr/local/include/*",
        "/usr/*-linux-gnu/*",
        "/usr/lib/*",
        "/usr/lib64/*",
        "/lib/*",
        "*/QtCore/q*.h",
        // Rust's own library, and the crates that cargo has fetched
        "/rustc/*",
        "/rust/deps/*",
        "/usr/src/*rust*/*",
        "*/rustlib/src/*",
        "*cargo/registry/*",
        "*cargo/git/*",
        NULL,
};

struct type_origins *type_origins_new(struct binary *binary)
{
	struct type_origins *origins = g_new0(struct type_origins, 1);
	origins->binary = binary;
	return origins;
}

void type_origins_free(struct type_origins *origins)
{
	g_clear_pointer(&origins->crates, g_hash_table_unref);
	g_free(origins);
}

// A function that a library's macro wrote has the macro's file, so one of its own is enough.
static bool has_own_function(Dwarf_Die *scope, int depth)
{
	DIE_FOR_EACH_CHILD(die, scope) {
		if (dwarf_tag(&die) == DW_TAG_subprogram) {
			g_autofree char *file = die_file(&die, DW_AT_decl_file);
			if (file && !symbol_matches(file, library_files))
				return true;
		} else if (depth < DIE_MAX_DEPTH && has_own_function(&die, depth + 1)) {
			return true;
		}
	}
	return false;
}

// rustc gives a type no file. Its outermost namespace is its crate, whose functions have one.
static GHashTable *find_own_crates(const GArray *units)
{
	static const char *const standard[] = {"std", "core", "alloc", "hashbrown", NULL};
	GHashTable *own = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < units->len; i++) {
		Dwarf_Die *top = &g_array_index(units, Dwarf_Die, i);
		if (dwarf_srclang(top) != DW_LANG_Rust)
			continue;
		DIE_FOR_EACH_CHILD(crate, top) {
			const char *name = dwarf_diename(&crate);
			if (dwarf_tag(&crate) == DW_TAG_namespace && name &&
			    !g_strv_contains(standard, name) && !g_hash_table_contains(own, name) &&
			    has_own_function(&crate, 0))
				g_hash_table_add(own, (void *)name);
		}
	}
	return own;
}

static bool is_in_own_crate(struct type_origins *origins, const char *scope)
{
	if (!origins->crates)
		origins->crates = find_own_crates(scopes_all_units(origins->binary->scopes));
	g_autofree char *crate = g_strndup(scope, strcspn(scope, ":"));
	return g_hash_table_contains(origins->crates, crate);
}

bool type_origin_is_library(struct type_origins *origins, Dwarf_Die *type, Dwarf_Die *name_die)
{
	g_autofree char *scope = die_qualify(origins->binary->parents, name_die, "");
	if (origins->binary->is_system_library || symbol_matches(scope, library_scopes))
		return true;
	if (die_language(type) == DW_LANG_Rust)
		return !is_in_own_crate(origins, scope);
	g_autofree char *file = die_file(type, DW_AT_decl_file);
	return file && symbol_matches(file, library_files);
}
