#include "classes/hierarchy.h"

#include "base/failure.h"
#include "base/identity.h"
#include "capture/bounds.h"
#include "classes/swift_name.h"
#include "common/allocator_model.h"

#define WORD_BYTES 8
#define LIBOBJC2_HEADER_BYTES 8
#define GNUSTEP_HEADER_BYTES 16
#define MAX_INSTANCE_BYTES (1U << 30)

// A class as its subclasses see it.
struct parent {
	const struct type *type;
	uint64_t end; // not rounded
	bool is_gnustep;
	uint32_t depth;
};

struct hierarchy {
	struct profile *profile;
	const struct class_list *list;
	GHashTable *by_name;   // the first struct listed_class of each name
	GHashTable *by_binary; // the same, by path and name
	GHashTable *parents;   // struct parent, by its struct listed_class
	GHashTable *outsiders; // the types of superclasses that no file defines, by name and size
	GHashTable *demangled; // to the runtime's name
};

// Root classes whose ivars are part of an ABI.
static const struct root {
	const char *name;
	struct objc_ivar ivars[2];
	size_t ivar_count;
} roots[] = {
        {"NSObject", {{.name = "isa", .encoding = "#"}}, 1},
        {"NSProxy", {{.name = "isa", .encoding = "#"}}, 1},
        {"Object", {{.name = "isa", .encoding = "#"}}, 1},
        {"_TtCs12_SwiftObject",
         {{.name = "isa", .encoding = "#"}, {.name = "refCounts", .encoding = "Q", .offset = 8}},
         2},
};

// Private Swift classes of two files may differ only in what demangling drops.
static const char *readable_name(struct hierarchy *hierarchy, const char *name)
{
	g_autofree char *text = swift_name_demangle(name);
	const char *readable = profile_intern(hierarchy->profile, text);
	const char *owner = text ? g_hash_table_lookup(hierarchy->demangled, readable) : NULL;
	if (!text || (owner && owner != name))
		return name;
	g_hash_table_insert(hierarchy->demangled, (char *)readable, (char *)name);
	return readable;
}

static const struct root *find_root(const struct listed_class *class)
{
	for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
		if (g_strcmp0(roots[i].name, class->superclass) == 0 &&
		    (class->placement == PLACED_BY_COMPILER ||
		     !g_str_equal(roots[i].name, "Object")))
			return &roots[i];
	return NULL;
}

// Of a superclass in none of the files, only what the compiler saw is known.
static struct parent outside_parent(struct hierarchy *hierarchy, const struct listed_class *class)
{
	const struct root *root = find_root(class);
	const char *name = class->superclass ?: "(a Swift class)";
	uint64_t bytes = root ? root->ivar_count * WORD_BYTES : MAX(class->start, WORD_BYTES);
	uintptr_t *slot =
	        IDENTITY_SLOT(hierarchy->outsiders, identity_of(name), bytes, class->placement);
	if (!*slot) {
		struct type *type = objc_class_add(
		        hierarchy->profile, readable_name(hierarchy, name), bytes, NULL,
		        root ? root->ivars : NULL, root ? root->ivar_count : 0);
		type->library = true;
		type->size_source =
		        root || class->placement == PLACED_BY_COMPILER ? SIZE_LISTED : SIZE_HIDDEN;
		*slot = (uintptr_t)type;
	}
	return (struct parent){(const struct type *)*slot, bytes, !g_str_equal(name, "Object"), 0};
}

// The ivars, where they end up.
struct placed {
	GArray *ivars;
	uint64_t start; // 0 unless a slide has decided it
	uint64_t end;
};

// They keep their distances and their alignment. See moveIvars in objc4's objc-runtime-new.mm.
static void slide(struct placed *placed, const struct listed_class *class, uint64_t parent_end)
{
	struct objc_ivar *ivars = (void *)placed->ivars->data;
	uint64_t alignment = 1;
	for (guint i = 0; i < placed->ivars->len; i++)
		alignment = MAX(alignment, ivars[i].alignment);
	uint64_t distance = round_up(parent_end - MIN(parent_end, class->start), alignment);
	for (guint i = 0; i < placed->ivars->len; i++)
		ivars[i].offset += distance;
	placed->start = distance ? class->start + distance : 0;
	placed->end += distance;
}

// Aligns addresses, which lie after the header. Ivars that the compiler began in one byte are
// bitfields, and stay together. See objc_compute_ivar_offsets in libobjc2's ivar.c.
static void place_anew(struct placed *placed, uint64_t parent_end, uint64_t header_bytes)
{
	struct objc_ivar *ivars = (void *)placed->ivars->data;
	uint32_t compiled = 0;
	placed->end = parent_end;
	for (guint i = 0; i < placed->ivars->len; i++) {
		bool shares = i && header_bytes && ivars[i].offset == compiled;
		compiled = ivars[i].offset;
		uint64_t offset =
		        round_up(placed->end + header_bytes, ivars[i].alignment) - header_bytes;
		ivars[i].offset = shares ? ivars[i - 1].offset : (uint32_t)offset;
		placed->end = shares ? placed->end : offset + ivars[i].bytes;
	}
}

// As class_getInstanceSize does on Apple's platforms, whatever the ivars' alignment.
static void round_to_words(struct type *type)
{
	type->size = round_up(type->size, WORD_BYTES);
	type->alignment = WORD_BYTES;
	const struct type *superclass = objc_class_superclass(type);
	if (superclass)
		g_array_index(type->members, struct member, 0).size_bits =
		        MIN(superclass->size, type->size) * 8;
}

static bool place(struct hierarchy *hierarchy, const struct listed_class *class,
                  struct parent *parent, GError **error)
{
	g_autoptr(GArray) ivars = g_array_copy(class->ivars);
	struct placed placed = {ivars, 0, class->end};
	if (class->is_sized_late)
		place_anew(&placed, parent->end, 0);
	else if (class->placement == PLACED_BY_RUNTIME)
		place_anew(&placed, parent->end, LIBOBJC2_HEADER_BYTES);
	else if (class->placement == SLID_BY_RUNTIME)
		slide(&placed, class, parent->end);
	if (placed.end > MAX_INSTANCE_BYTES)
		return fail_damaged_binary(error, "a class has an impossible size");
	struct type *type =
	        objc_class_add(hierarchy->profile, readable_name(hierarchy, class->name),
	                       placed.end, parent->type, (const void *)ivars->data, ivars->len);
	bool is_hidden =
	        class->is_sized_late || (parent->type && parent->type->size_source == SIZE_HIDDEN);
	type->size_source = is_hidden ? SIZE_HIDDEN : SIZE_LISTED;
	type->slid_start = placed.start;
	type->is_irregular = class->is_sized_late;
	if (class->placement == SLID_BY_RUNTIME)
		round_to_words(type);
	if (!parent->type)
		parent->is_gnustep = g_str_has_prefix(class->name, "NS");
	*parent = (struct parent){type, placed.end, parent->is_gnustep, parent->depth + 1};
	return true;
}

// One in the same binary comes first.
static const struct listed_class *find_superclass(struct hierarchy *hierarchy,
                                                  const struct listed_class *class)
{
	if (!class->superclass)
		return NULL;
	return (const void *)*IDENTITY_SLOT(hierarchy->by_binary, identity_of(class->path),
	                                    identity_of(class->superclass))
	               ?: g_hash_table_lookup(hierarchy->by_name, class->superclass)
	               ?: g_hash_table_lookup(hierarchy->list->symbols, class->superclass);
}

static const struct parent *lay_out(struct hierarchy *hierarchy, const struct listed_class *class,
                                    uint32_t subclasses, GError **error)
{
	const struct parent *known = g_hash_table_lookup(hierarchy->parents, class);
	if (known)
		return known;
	const struct listed_class *superclass = find_superclass(hierarchy, class);
	struct parent parent = {0};
	if (superclass && subclasses < LIMIT_CLASS_DEPTH) {
		known = lay_out(hierarchy, superclass, subclasses + 1, error);
		if (!known)
			return NULL;
		parent = *known;
	} else if (class->superclass || class->is_sized_late) {
		parent = outside_parent(hierarchy, class);
	}
	if (MAX(subclasses, parent.depth + 1) >= LIMIT_CLASS_DEPTH)
		fail_damaged_binary(error, "a chain of superclasses does not end");
	else if (place(hierarchy, class, &parent, error)) {
		struct parent *kept = g_memdup2(&parent, sizeof parent);
		g_hash_table_insert(hierarchy->parents, (void *)class, kept);
		return kept;
	}
	g_prefix_error(error, "%s: ", class->path);
	return NULL;
}

static uint8_t header_bytes(const struct listed_class *class, const struct parent *parent)
{
	if (class->placement == PLACED_BY_RUNTIME)
		return LIBOBJC2_HEADER_BYTES;
	return class->placement == PLACED_BY_COMPILER && parent->is_gnustep ? GNUSTEP_HEADER_BYTES
	                                                                    : 0;
}

GArray *hierarchy_lay_out(struct profile *profile, const struct class_list *list, GError **error)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_binary = identity_map_new();
	g_autoptr(GHashTable) parents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) outsiders = identity_map_new();
	g_autoptr(GHashTable) demangled = g_hash_table_new(NULL, NULL);
	struct hierarchy hierarchy = {profile, list,      by_name,  by_binary,
	                              parents, outsiders, demangled};
	for (guint i = list->classes->len; i-- > 0;) {
		struct listed_class *class = list->classes->pdata[i];
		g_hash_table_insert(by_name, (char *)class->name, class);
		*IDENTITY_SLOT(by_binary, identity_of(class->path), identity_of(class->name)) =
		        (uintptr_t) class;
	}
	g_autoptr(GHashTable) seen = identity_map_new();
	g_autoptr(GArray) classes = g_array_new(FALSE, FALSE, sizeof(struct laid_out_class));
	for (guint i = 0; i < list->classes->len; i++) {
		const struct listed_class *class = list->classes->pdata[i];
		const struct parent *whole = lay_out(&hierarchy, class, 0, error);
		if (!whole)
			return NULL;
		struct laid_out_class laid_out = {class, whole->type, header_bytes(class, whole)};
		if (!(*IDENTITY_SLOT(seen, identity_of(class->name), whole->type->size))++)
			g_array_append_val(classes, laid_out);
	}
	return g_steal_pointer(&classes);
}
