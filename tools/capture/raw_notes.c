// Modules and Objective-C classes.
#include "base/identity.h"
#include "capture/bounds.h"
#include "capture/raw_reader.h"

#include <string.h>

// The string at an offset of the note; NULL unless it ends inside.
static const char *note_string(const struct raw_note *note, size_t offset)
{
	const char *text = (const char *)note + offset;
	return offset < note->bytes && memchr(text, 0, note->bytes - offset) ? text : NULL;
}

static struct raw_class_reading *own_class(const struct raw_reader *reader, uint32_t number)
{
	return g_hash_table_lookup(reader->classes, GUINT_TO_POINTER(number));
}

static bool read_module(struct raw_reader *reader, const struct raw_note *note, uint32_t id)
{
	const struct raw_module *record = (const void *)note;
	const char *path = note_string(note, offsetof(struct raw_module, path));
	if (!path || record->build_id_bytes > sizeof(record->build_id))
		return false;
	g_autoptr(GString) hex = g_string_new(NULL);
	for (uint32_t i = 0; i < record->build_id_bytes; i++)
		g_string_append_printf(hex, "%02x", record->build_id[i]);
	// The kernel adds this to the name of a file that was unlinked after it was loaded.
	static const char unlinked[] = " (deleted)";
	g_autofree char *name = g_strndup(
	        path, strlen(path) - (g_str_has_suffix(path, unlinked) ? strlen(unlinked) : 0));
	struct module *module =
	        catalog_module(reader->catalog, name, hex->len ? hex->str : NULL, SYMBOLS_UNREAD);
	g_hash_table_insert(reader->modules, GUINT_TO_POINTER(id), module);
	return true;
}

static bool read_class(struct raw_reader *reader, const struct raw_note *note)
{
	const struct raw_class *record = (const void *)note;
	if (!note_string(note, offsetof(struct raw_class, name)) || !record->number ||
	    own_class(reader, record->number))
		return false;
	struct raw_class_reading *class = g_new0(struct raw_class_reading, 1);
	class->record = record;
	class->ivars = g_array_new(false, false, sizeof(struct objc_ivar));
	return g_hash_table_insert(reader->classes, GUINT_TO_POINTER(record->number), class);
}

static void add_zone_objects(struct raw_reader *reader, const struct type *type, uint64_t count)
{
	if (count && reader->process)
		g_array_append_vals(reader->process->zone_objects,
		                    &(struct zone_objects){type, count}, 1);
}

static bool read_inherited_class(struct raw_reader *reader, const struct raw_note *note)
{
	const struct raw_class *record = (const void *)note;
	const struct raw_class_reading *class =
	        note->bytes >= sizeof(*record) ? raw_reader_class(reader->origin, record->number)
	                                       : NULL;
	if (class)
		add_zone_objects(reader, class->type, record->zone_objects);
	return class;
}

static bool read_ivar(struct raw_reader *reader, const struct raw_note *note)
{
	const struct raw_ivar *record = (const void *)note;
	size_t start = offsetof(struct raw_ivar, name_then_encoding);
	const char *name = note_string(note, start);
	const char *encoding = name ? note_string(note, start + strlen(name) + 1) : NULL;
	if (!encoding)
		return false;
	// A snapshot may have passed the class's chunk before the class was written.
	struct raw_class_reading *class = own_class(reader, record->class_number);
	if (class)
		g_array_append_vals(class->ivars,
		                    &(struct objc_ivar){.name = name,
		                                        .encoding = encoding,
		                                        .offset = record->offset},
		                    1);
	return true;
}

static bool read_ivar_size(struct raw_reader *reader, const struct raw_note *note)
{
	const struct raw_ivar_size *record = (const void *)note;
	if (note->bytes < sizeof(*record))
		return false;
	struct raw_class_reading *class = own_class(reader, record->class_number);
	if (!class || !class->ivars->len)
		return true;
	struct objc_ivar *ivar =
	        &g_array_index(class->ivars, struct objc_ivar, class->ivars->len - 1);
	ivar->bytes = record->bytes;
	ivar->alignment = record->alignment;
	ivar->is_weak = record->is_weak;
	ivar->placed_by_runtime = true;
	return true;
}

static bool read_note(struct raw_reader *reader, const struct raw_note *note, uint32_t id)
{
	switch (note->kind) {
	case RAW_NOTE_MODULE:
		return read_module(reader, note, id);
	case RAW_NOTE_CLASS:
		return read_class(reader, note);
	case RAW_NOTE_INHERITED_CLASS:
		return read_inherited_class(reader, note);
	case RAW_NOTE_IVAR:
		return read_ivar(reader, note);
	case RAW_NOTE_IVAR_SIZE:
		return read_ivar_size(reader, note);
	default:
		return true;
	}
}

static bool read_chunk(struct raw_reader *reader, const struct raw_copy *copy, uint32_t first_id,
                       size_t *records)
{
	for (size_t at = sizeof(struct raw_chunk); at < copy->header.used_bytes; ++*records) {
		uint32_t unit = (uint32_t)(at / RAW_ID_UNIT);
		const struct raw_note *note = (const void *)&copy->units[unit];
		if (!note->bytes || note->bytes % RAW_ID_UNIT ||
		    at + note->bytes > copy->header.used_bytes)
			return false;
		if (!read_note(reader, note, first_id + unit))
			return false;
		at += note->bytes;
	}
	return true;
}

// Observing an object gives it a subclass that the program is not meant to see.
static bool is_observed_form(const struct raw_class_reading *class, const struct type *superclass)
{
	const char *name = class->record->name;
	const char *rest = g_str_has_prefix(name, "GSKVO") ? name + strlen("GSKVO")
	                   : g_str_has_prefix(name, "NSKVONotifying_")
	                           ? name + strlen("NSKVONotifying_")
	                           : NULL;
	return rest && superclass && g_str_equal(rest, superclass->name) && !class->ivars->len;
}

static const struct type *catalog_class(struct catalog *catalog,
                                        const struct raw_class_reading *class,
                                        const struct type *superclass)
{
	if (is_observed_form(class, superclass))
		return superclass;
	struct profile *profile = catalog->profile;
	const struct objc_ivar *ivars = (const void *)class->ivars->data;
	const char *name = profile_intern(profile, class->record->name);
	uint64_t bytes = class->record->instance_bytes;
	IDENTITY_APPEND(catalog->key, identity_of(name), bytes, identity_of(superclass));
	for (guint i = 0; i < class->ivars->len; i++) {
		const char *ivar = profile_intern(profile, ivars[i].name);
		const char *encoding = profile_intern(profile, ivars[i].encoding);
		IDENTITY_APPEND(catalog->key, identity_of(ivar), identity_of(encoding),
		                ivars[i].offset, ivars[i].bytes, ivars[i].alignment,
		                ivars[i].is_weak);
	}
	uintptr_t *slot = catalog_slot(catalog, catalog->classes);
	if (!*slot) {
		struct type *type =
		        objc_class_add(profile, name, bytes, superclass, ivars, class->ivars->len);
		type->library = class->record->in_library;
		*slot = (uintptr_t)type;
	}
	return (const struct type *)*slot;
}

static bool build_class(struct raw_reader *reader, struct raw_class_reading *class)
{
	struct raw_class_reading *chain[LIMIT_CLASS_DEPTH];
	size_t depth = 0;
	for (; class; class = raw_reader_class(reader, class->record->superclass)) {
		if (depth == LIMIT_CLASS_DEPTH)
			return false;
		chain[depth++] = class;
	}
	for (const struct type *superclass = NULL; depth--; superclass = chain[depth]->type)
		if (!chain[depth]->type)
			chain[depth]->type =
			        catalog_class(reader->catalog, chain[depth], superclass);
	return true;
}

bool raw_notes_read(struct raw_reader *reader, GError **error)
{
	GPtrArray *chunks = reader->file->chunks;
	size_t records = 0;
	for (guint i = 0; i < chunks->len; i++) {
		const struct raw_copy *copy = chunks->pdata[i];
		if (copy && copy->header.kind == RAW_CHUNK_NOTES &&
		    !read_chunk(reader, copy, raw_file_chunk_id(reader->file, i), &records))
			return fail_damaged(error, "a module or class record is wrong");
		if (records > LIMIT_RECORDS)
			return fail_too_large(error);
	}
	GHashTableIter classes;
	g_hash_table_iter_init(&classes, reader->classes);
	for (void *value; g_hash_table_iter_next(&classes, NULL, &value);) {
		struct raw_class_reading *class = value;
		if (!build_class(reader, class))
			return fail_damaged(error, "a chain of superclasses does not end");
		add_zone_objects(reader, class->type, class->record->zone_objects);
	}
	return true;
}

const struct typing *raw_notes_typing(struct raw_reader *reader, uint32_t number, uint64_t payload)
{
	struct raw_class_reading *class = raw_reader_class(reader, number);
	if (!class)
		return NULL;
	bool tailed = payload > class->type->size;
	if (!class->typings[tailed]) {
		struct typing typing = {
		        .type = class->type,
		        .shape = tailed ? SHAPE_TAILED : SHAPE_SINGLE,
		        .evidence =
		                objc_class_is_association(class->type)
		                        ? "allocated by the runtime for one object of that class"
		                        : "the class that the Objective-C runtime gave the object",
		};
		class->typings[tailed] = catalog_typing(reader->catalog, typing);
	}
	return class->typings[tailed];
}
