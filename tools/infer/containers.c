#include "infer/containers.h"

#include "infer/rust_merging.h"
#include "model/call.h"

#include <fnmatch.h>

enum {
	MAX_FRAMES = 48,
	QT5_HEADER_BYTES = 24,
	QT6_HEADER_BYTES = 16,
	QT5_LIST_HEADER_BYTES = 16,
	SHARED_COUNTS_BYTES = 16,
};

enum role {
	ROLE_PASSES, // knows only bytes
	ROLE_HELPS,  // knows the element, but may have been merged with the code for another
	ROLE_OWNS,   // the container itself
};

struct known_function {
	const char *pattern;
	enum container_kind kind;
	enum role role;
	const struct fixed_element *fixed;
};

static const struct fixed_element rust_byte = {"u8", 1};
static const struct fixed_element qt_byte = {"char", 1};
static const struct fixed_element qt_character = {"char16_t", 2};
static const struct fixed_element qt_pointer = {"void *", 8};

// The first that matches counts.
static const struct known_function known_functions[] = {
        {"operator new*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"posix_memalign", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"__r*_*alloc*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"std::sys::*alloc*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"alloc::alloc::*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"std::alloc::*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"core::alloc::*", CONTAINER_NONE, ROLE_PASSES, NULL},
        {"* as core::alloc::*", CONTAINER_NONE, ROLE_PASSES, NULL},

        {"alloc::boxed::*", CONTAINER_BOX, ROLE_OWNS, NULL},
        {"alloc::raw_vec::*", CONTAINER_VEC, ROLE_HELPS, NULL},
        {"alloc::vec::Vec<u8>*", CONTAINER_VEC, ROLE_OWNS, &rust_byte},
        {"alloc::vec::*", CONTAINER_VEC, ROLE_OWNS, NULL},
        {"* as alloc::vec::*", CONTAINER_VEC, ROLE_OWNS, NULL},
        {"alloc::collections::vec_deque::*", CONTAINER_VEC, ROLE_OWNS, NULL},
        {"alloc::string::String*", CONTAINER_VEC, ROLE_OWNS, &rust_byte},
        {"alloc::*allocate_for_layout*", CONTAINER_SHARED_SLICE, ROLE_PASSES, NULL},
        {"alloc::*::allocate_for_slice*", CONTAINER_SHARED_SLICE, ROLE_OWNS, NULL},
        {"hashbrown::raw::*RawTable<*", CONTAINER_HASH_TABLE, ROLE_HELPS, NULL},
        {"hashbrown::raw::*", CONTAINER_HASH_TABLE, ROLE_PASSES, NULL},

        {"QArrayData::*allocate*", CONTAINER_QT_ARRAY, ROLE_PASSES, NULL},
        {"QTypedArrayData<*", CONTAINER_QT_ARRAY, ROLE_HELPS, NULL},
        {"QArrayDataPointer<*", CONTAINER_QT_ARRAY, ROLE_HELPS, NULL},
        {"QtPrivate::Q*ArrayOps<*", CONTAINER_QT_ARRAY, ROLE_HELPS, NULL},
        {"QListData::*", CONTAINER_QT_LIST, ROLE_HELPS, &qt_pointer},
        {"QHashData::rehash", CONTAINER_VEC, ROLE_HELPS, &qt_pointer},
        {"QVLABase<*>::reallocate*", CONTAINER_VEC, ROLE_HELPS, NULL},
        {"QList<*>::node_co*", CONTAINER_BOX, ROLE_OWNS, NULL},
        {"QList<*", CONTAINER_QT_ARRAY, ROLE_OWNS, NULL},
        {"QVector<*", CONTAINER_QT_ARRAY, ROLE_OWNS, NULL},
        // Others of their methods, such as split, also make lists.
        {"QString::QString", CONTAINER_QT_ARRAY, ROLE_OWNS, &qt_character},
        {"QString::realloc*", CONTAINER_QT_ARRAY, ROLE_OWNS, &qt_character},
        {"QString::from*", CONTAINER_QT_ARRAY, ROLE_OWNS, &qt_character},
        {"QByteArray::QByteArray", CONTAINER_QT_ARRAY, ROLE_OWNS, &qt_byte},
        {"QByteArray::re[as]*", CONTAINER_QT_ARRAY, ROLE_OWNS, &qt_byte},
};

// What one frame of one location says.
struct frame_meaning {
	const struct known_function *known; // NULL for any other function
	struct source_type *element;        // NULL if its debug info names none
	bool is_folded;
};

struct containers {
	const struct profile *profile;
	struct code_set *codes;
	struct frame_meaning **meanings; // for each location, NULL or one for each of its frames
	struct rust_merging *merging;
};

struct containers *containers_new(const struct profile *profile, struct code_set *codes)
{
	struct containers *containers = g_new(struct containers, 1);
	*containers = (struct containers){profile, codes,
	                                  g_new0(struct frame_meaning *, profile->locations->len),
	                                  rust_merging_new(profile, codes)};
	return containers;
}

void containers_free(struct containers *containers)
{
	for (guint i = 0; i < containers->profile->locations->len; i++)
		g_free(containers->meanings[i]);
	g_free(containers->meanings);
	rust_merging_free(containers->merging);
	g_free(containers);
}

static const struct known_function *find_known(const char *name)
{
	// Rust writes a trait's method as <Type as Trait>::method.
	bool is_method = name && *name == '<';
	for (size_t i = 0; name && i < G_N_ELEMENTS(known_functions); i++) {
		const char *pattern = known_functions[i].pattern;
		if ((*pattern == '*' ? is_method : *pattern == name[is_method]) &&
		    !fnmatch(pattern, name + is_method, 0))
			return &known_functions[i];
	}
	return NULL;
}

// Rust repeats the parameters of a type in its methods, and its library calls the element T.
static struct source_type *rust_element(struct code *code, Dwarf_Die routine)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		DIE_FOR_EACH_CHILD(child, &routine)
			if (dwarf_tag(&child) == DW_TAG_template_type_parameter &&
			    !g_strcmp0(dwarf_diename(&child), "T"))
				return source_type_of(code->types, &child);
		if (!die_step_to_origin(&routine))
			break;
	}
	return NULL;
}

static struct source_type *class_argument(struct code *code, Dwarf_Die method)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH && die_step_to_origin(&method); depth++)
		continue;
	Dwarf_Die class;
	return die_parent(code->binary->parents, &method, &class)
	               ? source_type_argument(source_type_from(code->types, &class))
	               : NULL;
}

static void read_element(struct containers *containers, const struct location *location,
                         uint32_t depth, struct frame_meaning *meaning)
{
	struct code *code = code_set_at(containers->codes, location);
	struct body *body = code ? code_body(code, location->address - 1) : NULL;
	struct scope *scope = body && body->function
	                              ? function_scope_at(body->function, location->address - 1)
	                              : NULL;
	for (uint32_t i = 0; scope && i < depth; i++)
		scope = scope->routine->parent;
	if (!scope)
		return;
	Dwarf_Die *routine = &scope->routine->die;
	struct source_type *element = source_type_complete(
	        die_language(routine) == DW_LANG_Rust ? rust_element(code, *routine)
	                                              : class_argument(code, *routine));
	meaning->element = element && element->size ? element : NULL;
	meaning->is_folded = body->is_folded;
}

static const struct frame_meaning *meaning_at(struct containers *containers, struct call call)
{
	const struct profile *profile = containers->profile;
	struct frame_meaning **meanings =
	        &containers->meanings[g_array_index(profile->stacks, struct stack, call.stack)
	                                      .location];
	if (*meanings)
		return &(*meanings)[call.depth];
	const struct location *location = call_location(profile, call);
	*meanings = g_new0(struct frame_meaning, MAX(location->frame_count, 1));
	for (uint32_t depth = 0; depth < location->frame_count; depth++) {
		struct frame_meaning *meaning = &(*meanings)[depth];
		meaning->known = find_known(location->frames[depth].function);
		if (!meaning->known)
			break;
		if (meaning->known->role != ROLE_PASSES)
			read_element(containers, location, depth, meaning);
	}
	return *meanings;
}

static uint64_t header_bytes(enum container_kind kind, const struct module *allocating)
{
	if (kind == CONTAINER_QT_LIST)
		return QT5_LIST_HEADER_BYTES;
	if (kind != CONTAINER_QT_ARRAY)
		return kind == CONTAINER_SHARED_SLICE ? SHARED_COUNTS_BYTES : 0;
	const char *name = allocating ? allocating->name : "";
	return g_str_has_prefix(name, "libQt5")   ? QT5_HEADER_BYTES
	       : g_str_has_prefix(name, "libQt6") ? QT6_HEADER_BYTES
	                                          : 0;
}

// Whether a block of that kind may be for this function, which called those seen so far.
static bool continues(enum container_kind kind, const struct known_function *known)
{
	if (kind != CONTAINER_NONE)
		return known->kind == kind;
	// The elements of a container allocate too, and the optimiser may drop their frames.
	return known->role != ROLE_OWNS || known->kind == CONTAINER_BOX ||
	       known->kind == CONTAINER_SHARED_SLICE;
}

// Merged helpers serve elements of one size, so the outermost frame is the one to believe.
static struct container read_frames(struct containers *containers, struct call call,
                                    struct call *deciding)
{
	const struct profile *profile = containers->profile;
	struct container found = {0};
	bool has_passed_owner = false;
	for (int i = 0; i < MAX_FRAMES && !call_is_root(call);
	     i++, call = call_caller(profile, call)) {
		const struct frame_meaning *meaning = meaning_at(containers, call);
		const struct known_function *known = meaning->known;
		if (!known || !continues(found.kind, known))
			break;
		if (found.kind != known->kind)
			found = (struct container){
			        .kind = known->kind,
			        .header_bytes = header_bytes(known->kind,
			                                     call_location(profile, call)->module)};
		if (meaning->element &&
		    (has_passed_owner ||
		     (found.element && found.element->size != meaning->element->size)))
			break;
		if (meaning->element || (known->fixed && !found.element)) {
			found.element = meaning->element;
			found.fixed = known->fixed;
			found.function = call_frame(profile, call)->function;
			*deciding = call;
		}
		if (known->role == ROLE_OWNS && found.function)
			break;
		// Rust's own library is built without types. Only a String further out can still
		// tell.
		has_passed_owner |= known->role == ROLE_OWNS && found.kind == CONTAINER_VEC;
	}
	return found;
}

struct container containers_find(struct containers *containers, uint32_t stack)
{
	struct call deciding = {0};
	struct container found = read_frames(containers, (struct call){stack, 0}, &deciding);
	if (!found.function || (found.kind == CONTAINER_QT_ARRAY && !found.header_bytes))
		return (struct container){0};
	if (found.element &&
	    (meaning_at(containers, deciding)->is_folded ||
	     rust_merging_may_hide(containers->merging, deciding.stack, found.element)))
		found.element = NULL;
	return found;
}
