#include "binary/die.h"

#include "binary/split.h"

struct child {
	struct extent extent; // of the bytes that may be its descendants
	Dwarf_Die die;
};

// Returns where the null entry that ends the children is; NULL if that is not known.
static char *walk_children(Dwarf_Die *parent, die_visitor *visit, void *context, int depth)
{
	Dwarf_Die die, next = {0};
	if (dwarf_child(parent, &die))
		return NULL;
	for (;; die = next) {
		char *end = visit(&die, context) && depth < DIE_MAX_DEPTH
		                    ? walk_children(&die, visit, context, depth + 1)
		                    : NULL;
		if (!end) {
			int status = dwarf_siblingof(&die, &next);
			if (status)
				return status > 0 && next.addr && !*(char *)next.addr ? next.addr
				                                                      : NULL;
		} else if (!dwarf_die_addr_die(dwarf_cu_getdwarf(die.cu), end + 1, &next) ||
		           next.cu != die.cu) {
			return NULL;
		} else if (!end[1]) {
			return end + 1;
		}
	}
}

void die_walk(Dwarf_Die *parent, die_visitor *visit, void *context)
{
	walk_children(parent, visit, context, 0);
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback)
{
	Dwarf_Attribute found;
	Dwarf_Word value = 0;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) ? fallback
	                                                                             : value;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag = false;
	return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) && flag;
}

Dwarf_Die *die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
	Dwarf_Attribute found;
	if (!dwarf_attr_integrate(die, attribute, &found))
		return NULL;
	if (dwarf_formref_die(&found, result))
		return result;
	return found.form == DW_FORM_ref_sig8 ? split_follow_signature(&found, result) : NULL;
}

bool die_step_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &found), die) ||
	       dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &found), die);
}

bool die_next_extent(Dwarf_Die *die, ptrdiff_t *cursor, Dwarf_Addr *base, struct extent *extent)
{
	while ((*cursor = dwarf_ranges(die, *cursor, base, &extent->start, &extent->end)) > 0)
		if (extent->start > 1 && extent->start < extent->end)
			return true;
	return false;
}

const char *die_qualifier(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_const_type:
		return "const";
	case DW_TAG_volatile_type:
		return "volatile";
	case DW_TAG_restrict_type:
		return "__restrict";
	case DW_TAG_atomic_type:
		return "_Atomic";
	default:
		return NULL;
	}
}

uint64_t die_bound(Dwarf_Die *range)
{
	return die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
}

uint64_t die_type_alignment(Dwarf_Die *owner)
{
	Dwarf_Die type = *owner;
	for (int depth = 0; depth < DIE_MAX_DEPTH && die_follow(&type, DW_AT_type, &type);
	     depth++) {
		int tag = dwarf_tag(&type);
		if (dwarf_hasattr(&type, DW_AT_alignment) ||
		    (tag != DW_TAG_typedef && tag != DW_TAG_array_type && !die_qualifier(&type)))
			return die_number(&type, DW_AT_alignment, 0);
	}
	return 0;
}

bool die_template_argument(Dwarf_Die *die, Dwarf_Die *result)
{
	Dwarf_Die owner = *die;
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		DIE_FOR_EACH_CHILD(child, &owner) {
			*result = child;
			if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
				return true;
		}
		if (!die_step_to_origin(&owner))
			break;
	}
	return false;
}

int die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;
	return dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}

bool die_is_in_c(Dwarf_Die *die)
{
	int language = die_language(die);
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_ObjC;
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

char *die_source_path(Dwarf_Die *unit, const char *path)
{
	if (!path)
		return NULL;
	const char *folder = die_string(unit, DW_AT_comp_dir);
	// Distributions build with a relative folder, which is no help in finding the file.
	if (g_path_is_absolute(path) || (folder && g_path_is_absolute(folder)))
		return g_canonicalize_filename(path, g_path_is_absolute(path) ? "/" : folder);
	return g_strdup(path);
}

// dwarf_decl_file takes file 0 for none, but in DWARF 5 it is the unit's own source.
char *die_file(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number = 0;
	Dwarf_Half version = 0;

	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5))
		return NULL;
	// A split unit uses its skeleton's table: the one in its .dwo may be for type units alone.
	if (dwarf_attr_integrate(&unit, DW_AT_stmt_list, &found))
		dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL);
	Dwarf_Files *files = NULL;
	if (dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return die_source_path(&unit, dwarf_filesrc(files, number, NULL, NULL));
}

GHashTable *die_parents_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static GArray *children_of(GHashTable *parents, Dwarf_Die *parent)
{
	GArray *children = g_hash_table_lookup(parents, parent->addr);
	if (children)
		return children;
	children = g_array_new(FALSE, FALSE, sizeof(struct child));
	DIE_FOR_EACH_CHILD(die, parent) {
		struct child child = {{(uintptr_t)die.addr, UINT64_MAX}, die};
		g_array_append_val(children, child);
	}
	g_hash_table_insert(parents, parent->addr, children);
	return children;
}

bool die_parent(GHashTable *parents, Dwarf_Die *die, Dwarf_Die *result)
{
	const void *target = die->addr;
	Dwarf_Die scope;
	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return false;
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		const struct child *child =
		        extents_find(children_of(parents, &scope), (uintptr_t)target);
		if (!child)
			return false;
		if (child->die.addr == target) {
			if (depth)
				*result = scope;
			return depth > 0;
		}
		scope = child->die;
	}
	return false;
}

// A definition may stand outside the scope that declares it.
static void go_to_declaration(Dwarf_Die *die)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++)
		if (!die_step_to_origin(die))
			return;
}

char *die_qualify(GHashTable *parents, Dwarf_Die *die, const char *name)
{
	GString *text = g_string_new(name);
	Dwarf_Die scope = *die;
	for (int depth = 0; depth < DIE_MAX_DEPTH && !die_is_in_c(die); depth++) {
		go_to_declaration(&scope);
		if (!die_parent(parents, &scope, &scope))
			break;
		bool is_namespace = dwarf_tag(&scope) == DW_TAG_namespace;
		if (!is_namespace && !die_is_record(&scope))
			break;
		Dwarf_Die named = scope;
		die_follow(&scope, DW_AT_signature, &named);
		const char *part = dwarf_diename(&named);
		if (!part)
			part = is_namespace ? "(anonymous namespace)" : "{unnamed}";
		g_string_prepend(g_string_prepend(text, "::"), part);
	}
	return g_string_free(text, FALSE);
}
