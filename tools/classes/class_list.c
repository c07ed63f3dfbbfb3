#include "classes/class_list.h"

#include "base/failure.h"

#include <string.h>

#define MAX_CLASSES 1000000
#define MAX_IVARS 10000
#define MAX_INSTANCE_BYTES (1U << 28)
#define MAX_ALIGNMENT 65536
#define MAX_NAME_BYTES 1024
// C++ templates give longer ones, whose ivars are then known by size alone.
#define MAX_ENCODING_BYTES 2048
// Records may share names and lists, so a small file could describe an endless job.
#define ALLOWANCE_PER_FILE_BYTE 8
#define RECORD_COST 64

static void class_free(void *data)
{
	struct listed_class *class = data;
	g_array_unref(class->ivars);
	g_free(class);
}

struct class_list *class_list_new(void)
{
	struct class_list *list = g_new0(struct class_list, 1);
	list->strings = g_string_chunk_new(65536);
	list->classes = g_ptr_array_new_with_free_func(class_free);
	list->symbols = g_hash_table_new(g_str_hash, g_str_equal);
	list->allowance = 1 << 22;
	return list;
}

void class_list_free(struct class_list *list)
{
	g_string_chunk_free(list->strings);
	g_ptr_array_unref(list->classes);
	g_hash_table_unref(list->symbols);
	g_free(list);
}

void class_list_begin_binary(struct class_list *list, const char *path, size_t file_bytes)
{
	list->path = g_string_chunk_insert_const(list->strings, path);
	list->allowance += (int64_t)file_bytes * ALLOWANCE_PER_FILE_BYTE;
}

static const char *copy_up_to(struct class_list *list, const char *text, size_t max_bytes)
{
	size_t length = text ? strnlen(text, max_bytes) : max_bytes;
	if (length == max_bytes)
		return NULL;
	list->allowance -= (int64_t)length;
	return g_string_chunk_insert_const(list->strings, text);
}

const char *class_list_name(struct class_list *list, const char *text)
{
	return copy_up_to(list, text, MAX_NAME_BYTES);
}

bool fail_damaged_binary(GError **error, const char *fault)
{
	return fail(error, "it is damaged: %s; copy or build it again", fault);
}

static bool charge_record(struct class_list *list, GError **error)
{
	list->allowance -= RECORD_COST;
	return list->allowance > 0 ||
	       fail_damaged_binary(error, "it describes more than a file of its size can hold");
}

static bool check_class(struct class_list *list, struct listed_class *class, GError **error)
{
	bool is_root = !class->superclass;
	class->name = class_list_name(list, class->name);
	class->superclass = class_list_name(list, class->superclass);
	if (!class->name || !*class->name || !(is_root || class->superclass))
		return fail_damaged_binary(error, "a class has no name");
	if (class->start > class->end || class->end > MAX_INSTANCE_BYTES)
		return fail_damaged_binary(error, "a class has an impossible size");
	if (list->classes->len == MAX_CLASSES)
		return fail(error, "there are more than %d classes; give fewer files", MAX_CLASSES);
	return charge_record(list, error);
}

struct listed_class *class_list_add(struct class_list *list, struct listed_class class,
                                    GError **error)
{
	if (!check_class(list, &class, error))
		return NULL;
	class.path = list->path;
	class.ivars = g_array_new(FALSE, FALSE, sizeof(struct objc_ivar));
	struct listed_class *added = g_memdup2(&class, sizeof class);
	g_ptr_array_add(list->classes, added);
	return added;
}

bool class_list_add_ivar(struct class_list *list, struct listed_class *class, struct objc_ivar ivar,
                         GError **error)
{
	ivar.name = class_list_name(list, ivar.name);
	ivar.encoding = copy_up_to(list, ivar.encoding, MAX_ENCODING_BYTES) ?: "";
	if (!ivar.name || ivar.bytes > MAX_INSTANCE_BYTES || ivar.alignment > MAX_ALIGNMENT ||
	    (class->placement != PLACED_BY_RUNTIME && !class->is_sized_late &&
	     ivar.offset > class->end))
		return fail_damaged_binary(error, "an ivar has no name, or lies outside its class");
	if (class->ivars->len == MAX_IVARS)
		return fail(error, "%s has more than the %d ivars that heapslack reads",
		            class->name, MAX_IVARS);
	g_array_append_val(class->ivars, ivar);
	return charge_record(list, error);
}
