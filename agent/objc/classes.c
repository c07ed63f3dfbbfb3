#include "agent/objc/classes.h"

#include "agent/system/allocator.h"
#include "agent/system/locked_hash.h"

#include <errno.h>

struct class_entry {
	struct known_class known;
	UT_hash_handle hh;
};

struct objc_runtime objc_runtime;
static struct class_entry *classes;

static const struct known_class *find(const void *class)
{
	struct class_entry *entry;
	HASH_FIND_PTR(classes, &class, entry);
	return entry ? &entry->known : NULL;
}

static bool is_in_library(const void *class)
{
	const struct link_map *module = module_at(class);
	return module && (module == module_at(objc_runtime.class_getName) ||
	                  strstr(module->l_name, "libgnustep-"));
}

static void note_ivar(struct known_class *known, const void *ivar)
{
	const char *name = objc_runtime.ivar_getName(ivar) ?: "";
	struct raw_ivar note = {
	        .note.kind = RAW_NOTE_IVAR,
	        .class_number = known->number,
	        .offset = objc_runtime.ivar_getOffset(ivar),
	};
	capture_add_note(&note.note, sizeof note, name,
	                 objc_runtime.ivar_getTypeEncoding(ivar) ?: "");
	value_layout_add_ivar(&known->value, name, note.offset);
}

static const struct known_class *add(const void *class, const struct known_class *superclass,
                                     const void **ivars, unsigned ivar_count)
{
	LOCKED_SECTION(section);
	const struct known_class *found = find(class);
	if (found || !section.quiet || HASH_COUNT(classes) == RAW_TRAIT_CLASS_MASK)
		return found;
	struct class_entry *entry = pool_take(&locked_pool, sizeof *entry);
	if (!entry)
		return NULL;
	const char *name = objc_runtime.class_getName(class) ?: "";
	struct raw_class note = {
	        .note.kind = RAW_NOTE_CLASS,
	        .number = HASH_COUNT(classes) + 1,
	        .superclass = superclass ? superclass->number : 0,
	        .instance_bytes = objc_runtime.class_getInstanceSize(class),
	        .in_library = is_in_library(class),
	};
	entry->known = (struct known_class){
	        .class = class,
	        .number = note.number,
	        .note = capture_add_note(&note.note, sizeof note, name, ""),
	        .instance_bytes = note.instance_bytes,
	        .value = value_layout_of_class(name, superclass ? &superclass->value : NULL),
	};
	if (!entry->known.note)
		return NULL;
	for (unsigned index = 0; index < ivar_count; index++)
		note_ivar(&entry->known, ivars[index]);
	HASH_ADD_PTR(classes, known.class, entry);
	return &entry->known;
}

static const struct known_class *find_locked(const void *class)
{
	LOCKED_SECTION(section);
	return find(class);
}

COLD const struct known_class *class_describe(const void *class)
{
	const struct known_class *known = find_locked(class);
	if (known)
		return known;
	const void *parent = objc_runtime.class_getSuperclass(class);
	const struct known_class *superclass = parent ? class_describe(parent) : NULL;
	if (parent && !superclass)
		return NULL;

	// The ivar list is the agent's, not one of the program's allocations.
	int host_errno = errno;
	struct unrecorded_section section = unrecorded_enter();
	unsigned ivar_count = 0;
	const void **ivars = objc_runtime.class_copyIvarList(class, &ivar_count);
	known = add(class, superclass, ivars, ivar_count);
	free(ivars);
	unrecorded_leave(section);
	errno = host_errno;
	return known;
}

// A forked child may not count in its parent's note.
static COLD void note_inherited(struct known_class *known)
{
	LOCKED_SECTION(section);
	struct raw_class note = {.note.kind = RAW_NOTE_INHERITED_CLASS, .number = known->number};
	if (known->note < capture.inherited_ids)
		store_release(&known->note, capture_add_note(&note.note, sizeof note, "", ""));
}

void class_count_zone_object(const struct known_class *known)
{
	if (load_acquire(&known->note) < capture.inherited_ids)
		note_inherited((struct known_class *)known);
	if (known->note)
		add_relaxed(&((struct raw_class *)capture_record(known->note))->zone_objects, 1);
}
