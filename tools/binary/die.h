// Reading DWARF entries. Attributes are inherited from abstract origins and specifications.
#pragma once

#include "binary/extent.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

// Damaged DWARF may nest or refer without end.
#define DIE_MAX_DEPTH 64

#define DIE_FOR_EACH_CHILD(child, parent) \
	for (Dwarf_Die child, *child##_next = dwarf_child(parent, &(child)) ? NULL : &(child); \
	     child##_next; child##_next = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))

// Returns whether to visit the entry's children too.
typedef bool die_visitor(Dwarf_Die *die, void *context);
// Visits the descendants in order. Nested loops over children would read each entry once for every
// entry around it, where the compiler gives no links to siblings.
void die_walk(Dwarf_Die *parent, die_visitor *visit, void *context);

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback);
const char *die_string(Dwarf_Die *die, unsigned attribute);
bool die_flag(Dwarf_Die *die, unsigned attribute);
// Returns result, which may be die itself; NULL without that attribute.
Dwarf_Die *die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);
// From an instance or definition to what it stands for. False if it is the first declaration.
bool die_step_to_origin(Dwarf_Die *die);
// Start with *cursor 0. Skips the code that the linker discarded, which it places at 0 or 1.
bool die_next_extent(Dwarf_Die *die, ptrdiff_t *cursor, Dwarf_Addr *base, struct extent *extent);
// "const" and the like; NULL if the entry is no qualifier.
const char *die_qualifier(Dwarf_Die *die);
// The number of elements in one dimension of an array; 0 without a bound.
uint64_t die_bound(Dwarf_Die *range);
// What the source asked for on the type of owner, or on its typedefs; 0 if nothing.
uint64_t die_type_alignment(Dwarf_Die *owner);
// The first type parameter of a template's instance.
bool die_template_argument(Dwarf_Die *die, Dwarf_Die *result);
int die_language(Dwarf_Die *die);
bool die_is_in_c(Dwarf_Die *die);
const char *die_linkage_name(Dwarf_Die *die);
// The path that DW_AT_decl_file or DW_AT_call_file gives, for the caller to free; or NULL.
char *die_file(Dwarf_Die *die, unsigned attribute);
// Completes a path from the line table of unit.
char *die_source_path(Dwarf_Die *unit, const char *path);

static inline bool die_tag_is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool die_is_record(Dwarf_Die *die)
{
	return die_tag_is_record(dwarf_tag(die));
}

// DWARF has no links to parents. This cache remembers the children of the entries it has searched.
GHashTable *die_parents_new(void);
// False at the top level. result may be die itself.
bool die_parent(GHashTable *parents, Dwarf_Die *die, Dwarf_Die *result);
// name after the namespaces and classes around die.
char *die_qualify(GHashTable *parents, Dwarf_Die *die, const char *name);
