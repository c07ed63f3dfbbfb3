#include "contents/objc_runtime.h"

#include "binary/binary.h"
#include "common/objc_libraries.h"
#include "layout/layout.h"
#include "layout/objc_class.h"
#include "process/loaded.h"

#define OBJFW_WIDE_HEADER_BYTES 32
#define MAX_IVARS 4096
#define MAX_INSTANCE_BYTES (1 << 24)
#define OWNERSHIP_MASK 3
#define OWNERSHIP_WEAK 2
#define ALIGNMENT_SHIFT 3
#define MAX_LOG2_ALIGNMENT 15

// All three runtimes begin a class so.
struct class_head {
	uint64_t metaclass;
	uint64_t superclass;
	uint64_t name;
	uint64_t version;
	uint64_t flags;
	uint64_t instance_bytes;
	uint64_t ivars;
};

// The low flags of a class and of its metaclass tell the two forms apart.
enum {
	KIND_FLAGS = 3,
	GCC_CLASS = 1,
	GCC_METACLASS = 2,
	GNUSTEP2_CLASS = 0,
	GNUSTEP2_METACLASS = 1,
};

struct ivar_record {
	uint64_t name;
	uint64_t encoding;
	uint64_t offset; // an int, or libobjc2's pointer to one
	// libobjc2 only:
	uint32_t bytes;
	uint32_t flags;
};

struct objc_runtime {
	struct profile *profile;
	const struct memory *memory;
	uint64_t header_sizes; // a bit for each
	GHashTable *classes;   // by address; NULL for what is none
};

struct objc_runtime *objc_runtime_new(struct profile *profile, const struct memory *memory)
{
	static const struct {
		const char *library;
		uint64_t header_sizes;
	} known[] = {{"libobjc*.so*", 1 << 0 | 1 << 8},
	             {"libgnustep-base*.so*", 1 << 16},
	             {"libobjfw*.so*", 1 << 16 | UINT64_C(1) << OBJFW_WIDE_HEADER_BYTES}};
	uint64_t header_sizes = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		header_sizes |= loaded_find(memory, known[i].library) ? known[i].header_sizes : 0;
	if (!header_sizes)
		return NULL;
	struct objc_runtime runtime = {profile, memory, header_sizes, g_hash_table_new(NULL, NULL)};
	return g_memdup2(&runtime, sizeof(runtime));
}

void objc_runtime_free(struct objc_runtime *runtime)
{
	g_hash_table_unref(runtime->classes);
	g_free(runtime);
}

bool objc_runtime_has_header(const struct objc_runtime *runtime, uint64_t bytes)
{
	return runtime->header_sizes >> bytes & 1;
}

bool objc_runtime_clears_headers(const struct objc_runtime *runtime)
{
	return !objc_runtime_has_header(runtime, OBJFW_WIDE_HEADER_BYTES);
}

// A compiler's text lies in a file. A struct that only looks like a class may point to a secret.
static char *compiled_text(const struct objc_runtime *runtime, uint64_t address)
{
	const struct mapping *mapping = mappings_find(runtime->memory->mappings, address);
	return mapping && mapping_is_file(mapping) && !mapping->shared
	               ? loaded_string(runtime->memory, address)
	               : NULL;
}

static const char *read_text(const struct objc_runtime *runtime, uint64_t address)
{
	g_autofree char *text = compiled_text(runtime, address);
	return profile_intern(runtime->profile, text);
}

static struct objc_ivar make_ivar(const struct objc_runtime *runtime,
                                  const struct ivar_record *record, bool is_gnustep2)
{
	struct objc_ivar ivar = {.name = read_text(runtime, record->name) ?: "",
	                         .encoding = read_text(runtime, record->encoding) ?: "",
	                         .offset = (uint32_t)record->offset};
	if (!is_gnustep2)
		return ivar;
	memory_read(runtime->memory, record->offset, &ivar.offset, sizeof(ivar.offset));
	ivar.bytes = record->bytes;
	ivar.alignment = 1U << (record->flags >> ALIGNMENT_SHIFT & MAX_LOG2_ALIGNMENT);
	ivar.is_weak = (record->flags & OWNERSHIP_MASK) == OWNERSHIP_WEAK;
	ivar.placed_by_runtime = true;
	return ivar;
}

// A list starts with its count, and in libobjc2 with the size of a record too.
static GArray *read_ivars(const struct objc_runtime *runtime, uint64_t list, bool is_gnustep2)
{
	GArray *ivars = g_array_new(false, false, sizeof(struct objc_ivar));
	uint64_t head[2] = {0};
	if (list)
		memory_read(runtime->memory, list, head, sizeof(head));
	uint64_t first = list + (is_gnustep2 ? 2 : 1) * sizeof(*head);
	uint64_t bytes = is_gnustep2 ? head[1] : offsetof(struct ivar_record, bytes);
	for (uint32_t i = 0; i < MIN((uint32_t)head[0], MAX_IVARS); i++) {
		struct ivar_record record = {0};
		if (!memory_read(runtime->memory, first + i * bytes, &record,
		                 MIN(bytes, sizeof(record))))
			break;
		struct objc_ivar ivar = make_ivar(runtime, &record, is_gnustep2);
		g_array_append_val(ivars, ivar);
	}
	return ivars;
}

// By where its name lies: the class itself may be a copy.
static bool is_in_library(const struct objc_runtime *runtime, uint64_t name)
{
	const struct mapping *mapping = mappings_find(runtime->memory->mappings, name);
	return mapping && mapping_is_file(mapping) &&
	       (objc_library_named(strrchr(mapping->path, '/') + 1) ||
	        binary_path_is_system_library(mapping->path));
}

static const struct type *find_class(struct objc_runtime *runtime, uint64_t address, int depth);

static const struct type *read_class(struct objc_runtime *runtime, uint64_t address, int depth)
{
	struct class_head class, meta;
	if (!memory_read(runtime->memory, address, &class, sizeof(class)) ||
	    class.instance_bytes - 1 >= MAX_INSTANCE_BYTES || class.metaclass == address ||
	    !memory_read(runtime->memory, class.metaclass, &meta, sizeof(meta)))
		return NULL;
	bool is_gnustep2 = (class.flags & KIND_FLAGS) == GNUSTEP2_CLASS &&
	                   (meta.flags & KIND_FLAGS) == GNUSTEP2_METACLASS;
	if (!is_gnustep2 &&
	    ((class.flags & KIND_FLAGS) != GCC_CLASS || (meta.flags & KIND_FLAGS) != GCC_METACLASS))
		return NULL;
	g_autofree char *name = compiled_text(runtime, class.name);
	g_autofree char *meta_name = compiled_text(runtime, meta.name);
	if (!name || !*name || g_strcmp0(name, meta_name) != 0)
		return NULL;
	const struct type *superclass =
	        class.superclass ? find_class(runtime, class.superclass, depth + 1) : NULL;
	if (class.superclass && !superclass)
		return NULL;
	g_autoptr(GArray) ivars = read_ivars(runtime, class.ivars, is_gnustep2);
	struct type *type = objc_class_add(runtime->profile, name, class.instance_bytes, superclass,
	                                   (const void *)ivars->data, ivars->len);
	type->library = is_in_library(runtime, class.name);
	return type;
}

static const struct type *find_class(struct objc_runtime *runtime, uint64_t address, int depth)
{
	void *class = NULL, *key = GSIZE_TO_POINTER(address);
	if (depth < LAYOUT_MAX_DEPTH &&
	    !g_hash_table_lookup_extended(runtime->classes, key, NULL, &class))
		g_hash_table_insert(runtime->classes, key,
		                    class = (void *)read_class(runtime, address, depth));
	return class;
}

const struct type *objc_runtime_class(struct objc_runtime *runtime, uint64_t address)
{
	return find_class(runtime, address, 0);
}
