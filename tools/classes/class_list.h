// Classes as their binaries state them, before any is joined to its superclass.
#pragma once

#include "layout/objc_class.h"

// Who decides where a class's ivars end up.
enum placement {
	PLACED_BY_COMPILER, // GCC's ABI: the offsets are final
	SLID_BY_RUNTIME,    // Apple's: they move together, past a superclass that has grown
	PLACED_BY_RUNTIME,  // GNUstep 2: each is placed anew
};

struct listed_class {
	const char *name;       // as the runtime has it
	const char *superclass; // its name, or a symbol in the list's; NULL for a root class
	const char *path;       // of its binary
	enum placement placement;
	// The bytes of its own ivars, as compiled. The end is not rounded.
	uint32_t start;
	uint32_t end;
	bool is_swift;
	bool is_sized_late; // Swift works out its layout when the program runs
	GArray *ivars;      // struct objc_ivar
};

struct class_list {
	GStringChunk *strings;
	GPtrArray *classes;  // struct listed_class
	GHashTable *symbols; // from a symbol that other binaries may import, to its class
	const char *path;    // of the binary that is being read
	const char *allocator;
	int64_t allowance; // the bytes of records and names that may still be read
};

struct class_list *class_list_new(void);
void class_list_free(struct class_list *list);
typedef struct class_list ClassList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassList, class_list_free)

// Classes are then added as those of this binary.
void class_list_begin_binary(struct class_list *list, const char *path, size_t file_bytes);
// A copy that lives as long as the list. NULL for NULL, and for a name of absurd length.
const char *class_list_name(struct class_list *list, const char *text);

// Each copies the strings, and fails on what no compiler writes.
struct listed_class *class_list_add(struct class_list *list, struct listed_class class,
                                    GError **error);
bool class_list_add_ivar(struct class_list *list, struct listed_class *class, struct objc_ivar ivar,
                         GError **error);

bool fail_damaged_binary(GError **error, const char *fault);
