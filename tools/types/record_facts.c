#include "types/record_facts.h"

#include <stdlib.h>

static enum type_language language_of(Dwarf_Die *die)
{
	switch (die_language(die)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_ObjC_plus_plus:
		return LANGUAGE_CXX;
	default:
		return die_is_in_c(die) ? LANGUAGE_C : LANGUAGE_OTHER;
	}
}

static bool is_local(struct source_type *source)
{
	Dwarf_Die scope = source->die;
	for (int depth = 0;
	     depth < DIE_MAX_DEPTH && die_parent(source->reader->binary->parents, &scope, &scope);
	     depth++)
		if (dwarf_tag(&scope) == DW_TAG_subprogram)
			return true;
	return false;
}

void record_facts_origin(struct profile *profile, struct source_type *source, struct type *type)
{
	g_autofree char *file = die_file(&source->die, DW_AT_decl_file);
	type->file = profile_intern(profile, file);
	type->line = die_number(&source->die, DW_AT_decl_line, 0);
	type->language = language_of(&source->die);
	type->has_alignas =
	        type->language != LANGUAGE_OTHER && dwarf_hasattr(&source->die, DW_AT_alignment);
	if (type->library || type->language == LANGUAGE_OTHER || !dwarf_diename(&source->die) ||
	    strpbrk(type->name, "<{"))
		return;
	bool is_scoped = type->language == LANGUAGE_CXX && !is_local(source);
	g_autofree char *tag = g_strconcat(is_scoped ? "::" : "", type->name, NULL);
	Dwarf_Die unit;
	g_autofree char *path = dwarf_diecu(&source->die, &unit, NULL, NULL)
	                                ? die_source_path(&unit, dwarf_diename(&unit))
	                                : NULL;
	type->tag = profile_intern(profile, tag);
	type->unit = profile_intern(profile, path);
}

// Compilers differ on whether `T() = default` leaves a class plain old data.
static bool any_constructor_counts(Dwarf_Die *die)
{
	Dwarf_Die unit;
	const char *producer =
	        dwarf_diecu(die, &unit, NULL, NULL) ? die_string(&unit, DW_AT_producer) : NULL;
	const char *clang = producer ? strstr(producer, "clang version ") : NULL;
	if (clang)
		return strtol(clang + strlen("clang version "), NULL, 10) < 16;
	// "GNU C++20 12.2.0". Later versions are not known.
	return producer && g_str_has_prefix(producer, "GNU C++2") &&
	       strchr(producer + strlen("GNU C++2"), ' ') &&
	       strtol(strchr(producer + strlen("GNU C++2"), ' '), NULL, 10) <= 14;
}

// Only gcc says which are defaulted, and only gcc gives columns. A constructor that takes
// anything but one reference cannot be defaulted.
static bool has_a_body(struct source_type *source, Dwarf_Die *routine)
{
	if (die_flag(routine, DW_AT_deleted) ||
	    die_number(routine, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;
	// An implicit one is described only if it has work to do.
	if (die_flag(routine, DW_AT_artificial) || dwarf_hasattr(routine, DW_AT_decl_column))
		return true;
	DIE_FOR_EACH_CHILD(parameter, routine) {
		const struct source_type *type = source_type_of(source->reader, &parameter);
		if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
		    !die_flag(&parameter, DW_AT_artificial) && type &&
		    type->tag != DW_TAG_reference_type && type->tag != DW_TAG_rvalue_reference_type)
			return true;
	}
	return false;
}

static bool destroys_something(struct source_type *source, Dwarf_Die *destructor)
{
	// An atomic's is defaulted, which clang does not say.
	return die_number(destructor, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class &&
	       die_number(&source->die, DW_AT_calling_convention, 0) != DW_CC_pass_by_value &&
	       !(source_type_is_library(source) && strstr(dwarf_diename(destructor), "atomic"));
}

static void read_special_functions(struct source_type *source, struct type *type)
{
	DIE_FOR_EACH_CHILD(child, &source->die) {
		const char *name =
		        dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
		if (name && *name == '~') {
			type->has_destructor |= destroys_something(source, &child);
			type->lends_tail |= has_a_body(source, &child);
		} else if (name && !type->lends_tail &&
		           source_type_is_constructed_by(source, &child)) {
			type->lends_tail =
			        has_a_body(source, &child) || any_constructor_counts(&child);
		}
	}
}

// The ABI keeps the tail padding of what C++03 calls plain old data, and DWARF does not say what
// is. So a class lends its tail only on evidence that it is not.
void record_facts_class(struct source_type *source, struct type *type)
{
	if (die_is_in_c(&source->die) || die_language(&source->die) == DW_LANG_Rust)
		return;
	for (guint i = 0; i < type->members->len; i++) {
		const struct member *member = &g_array_index(type->members, struct member, i);
		type->lends_tail |= member->role == MEMBER_BASE || member->role == MEMBER_VTABLE ||
		                    member->access || (member->type && member->type->lends_tail);
		type->has_destructor |=
		        member->is_undescribed || (member->type && member->type->has_destructor);
	}
	GArray *fields = source_type_fields(source);
	for (guint i = 0; i < fields->len; i++) {
		int tag = g_array_index(fields, struct field, i).type->tag;
		type->lends_tail |=
		        tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
	}
	read_special_functions(source, type);
}
