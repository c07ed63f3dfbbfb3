#include "agent/objc/classes.h"

#include "agent/stack/modules.h"
#include "agent/system/allocator.h"
#include "agent/system/locked_hash.h"
#include "common/objc_libraries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_NAME_BYTES 320

// An Ivar of libobjc2 from 2.0 on, which has no calls for the last two.
struct sized_ivar {
	const char *name;
	const char *encoding;
	const int *offset;
	uint32_t bytes;
	uint32_t ownership : 2, : 1, log2_alignment : 6;
};

#define OWNERSHIP_WEAK 2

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

// Where the system's packages put their libraries.
static bool is_installed(const char *path)
{
	const char *rest = strncmp(path, "/usr/", strlen("/usr/")) ? path : path + strlen("/usr");
	return strncmp(rest, "/lib", strlen("/lib")) == 0 && strstr(rest, ".so");
}

// By where its name lies: the class itself may be a copy, in the executable or on the heap.
static bool is_in_library(const void *class, const char *name)
{
	const struct link_map *module = module_at(name) ?: module_at(class);
	return module &&
	       (module == module_at(objc_runtime.class_getName) ||
	        objc_library_named(basename(module->l_name)) || is_installed(module->l_name));
}

static void note_ivar(struct known_class *known, const char *name, const char *encoding,
                      uint32_t offset)
{
	struct raw_ivar note = {
	        .note.kind = RAW_NOTE_IVAR, .class_number = known->number, .offset = offset};
	capture_add_note(&note.note, sizeof note, name, encoding);
	value_layout_add_ivar(&known->value, name, offset);
}

static void note_ivar_size(const struct known_class *known, const struct sized_ivar *ivar)
{
	struct raw_ivar_size note = {
	        .note.kind = RAW_NOTE_IVAR_SIZE,
	        .class_number = known->number,
	        .bytes = ivar->bytes,
	        .alignment = UINT64_C(1) << ivar->log2_alignment,
	        .is_weak = ivar->ownership == OWNERSHIP_WEAK,
	};
	capture_add_note(&note.note, sizeof note, "", "");
}

// Needs a quiet locked section. NULL if there is no room.
static struct known_class *add(const void *key, const char *name, uint32_t superclass,
                               uint32_t instance_bytes, bool in_library)
{
	struct class_entry *entry = HASH_COUNT(classes) < RAW_TRAIT_CLASS_MASK
	                                    ? pool_take(&locked_pool, sizeof *entry)
	                                    : NULL;
	if (!entry)
		return NULL;
	struct raw_class note = {
	        .note.kind = RAW_NOTE_CLASS,
	        .number = HASH_COUNT(classes) + 1,
	        .superclass = superclass,
	        .instance_bytes = instance_bytes,
	        .in_library = in_library,
	};
	entry->known = (struct known_class){
	        .class = key,
	        .number = note.number,
	        .note = capture_add_note(&note.note, sizeof note, name, ""),
	        .instance_bytes = note.instance_bytes,
	};
	if (!entry->known.note)
		return NULL;
	HASH_ADD_PTR(classes, known.class, entry);
	return &entry->known;
}

static const struct known_class *add_class(const void *class, const struct known_class *superclass,
                                           const void **ivars, unsigned ivar_count)
{
	LOCKED_SECTION(section);
	const struct known_class *found = find(class);
	if (found || !section.quiet)
		return found;
	const char *name = objc_runtime.class_getName(class) ?: "";
	struct known_class *known =
	        add(class, name, superclass ? superclass->number : 0,
	            objc_runtime.class_getInstanceSize(class), is_in_library(class, name));
	if (!known)
		return NULL;
	known->value = value_layout_of_class(name, superclass ? &superclass->value : NULL);
	for (const void **ivar = ivars; ivar < ivars + ivar_count; ivar++) {
		note_ivar(known, objc_runtime.ivar_getName(*ivar) ?: "",
		          objc_runtime.ivar_getTypeEncoding(*ivar) ?: "",
		          objc_runtime.ivar_getOffset(*ivar));
		if (objc_runtime.has_sized_ivars)
			note_ivar_size(known, *ivar);
	}
	return known;
}

static const struct known_class *find_locked(const void *class)
{
	LOCKED_SECTION(section);
	return find(class);
}

// Until ObjFW has set a class up, its superclass is still a name. A real one starts with its
// metaclass.
static bool is_class(const void *superclass)
{
	return (uintptr_t)superclass % sizeof(void *) == 0 &&
	       (!module_at(superclass) || module_at(*(const void *const *)superclass));
}

COLD const struct known_class *class_describe(const void *class)
{
	const struct known_class *known = find_locked(class);
	if (known)
		return known;
	// It goes with its one object, and another class may then get its address.
	if (class_behind_hidden(class) != class)
		return class_describe(class_behind_hidden(class));
	const void *parent = objc_runtime.class_getSuperclass(class);
	const struct known_class *superclass =
	        parent && is_class(parent) ? class_describe(parent) : NULL;
	if (parent && !superclass)
		return NULL;

	// The ivar list is the agent's, not one of the program's allocations.
	int host_errno = errno;
	struct unrecorded_section section = unrecorded_enter();
	unsigned ivar_count = 0;
	const void **ivars = objc_runtime.class_copyIvarList(class, &ivar_count);
	known = add_class(class, superclass, ivars, ivar_count);
	free(ivars);
	unrecorded_leave(section);
	errno = host_errno;
	return known;
}

const void *class_behind_hidden(const void *class)
{
	const void *parent = module_at(class) ? NULL : objc_runtime.class_getSuperclass(class);
	return parent && objc_runtime.class_getName(parent) == objc_runtime.class_getName(class)
	               ? parent
	               : class;
}

COLD const struct known_class *class_describe_closure(const void *data)
{
	const struct closure *closure = data;
	LOCKED_SECTION(section);
	const struct known_class *found = find(closure->invoke);
	struct dl_find_object object;
	if (found || !section.quiet || closure->descriptor->bytes < sizeof *closure ||
	    _dl_find_object((void *)closure->invoke, &object) != 0)
		return found;
	uint32_t module = module_note(&object);
	if (!module)
		return NULL;
	char text[MAX_NAME_BYTES];
	snprintf(text, sizeof text, RAW_CLOSURE_PREFIX "%s+0x%" PRIxPTR,
	         basename(((const struct raw_module *)capture_record(module))->path),
	         (uintptr_t)closure->invoke - object.dlfo_link_map->l_addr);
	struct known_class *known = add(closure->invoke, text, 0, closure->descriptor->bytes, true);
	if (!known)
		return NULL;
#define NOTE_FIELD(name, encoding) note_ivar(known, #name, encoding, offsetof(struct closure, name))
	NOTE_FIELD(isa, "#");
	NOTE_FIELD(flags, "i");
	NOTE_FIELD(reserved, "i");
	NOTE_FIELD(invoke, "^?");
	NOTE_FIELD(descriptor, "^v");
	if (known->instance_bytes > sizeof *closure)
		note_ivar(known, "captured", "", sizeof *closure);
	return known;
}

COLD const struct known_class *class_describe_association(const void *owner)
{
	LOCKED_SECTION(section);
	const struct known_class *found = find(association_key(owner));
	if (found || !section.quiet)
		return found;
	char name[MAX_NAME_BYTES];
	snprintf(name, sizeof name, RAW_ASSOCIATION_PREFIX "%s",
	         objc_runtime.class_getName(owner) ?: "");
	return add(association_key(owner), name, 0, 0, true);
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
