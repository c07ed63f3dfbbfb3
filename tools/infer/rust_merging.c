#include "infer/rust_merging.h"

enum {
	MAX_CALLERS = 6,
	MAX_SEARCHED_TYPES = 1000,
};

// One function called from one place.
struct call_check {
	uint64_t locations; // the function's, then the caller's
	// The instance of a generic type that the function works on or returns; NULL if it has
	// none.
	struct source_type *subject;
	bool is_doubtful;
};

struct rust_merging {
	const struct profile *profile;
	struct code_set *codes;
	GHashTable *checks; // a set of struct call_check
};

struct rust_merging *rust_merging_new(const struct profile *profile, struct code_set *codes)
{
	struct rust_merging *merging = g_new(struct rust_merging, 1);
	*merging = (struct rust_merging){
	        profile, codes, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
	return merging;
}

void rust_merging_free(struct rust_merging *merging)
{
	g_hash_table_unref(merging->checks);
	g_free(merging);
}

static bool is_generic(const char *name)
{
	return name && strchr(name, '<');
}

// Without optimisation each parameter has one place, in the frame.
static bool is_optimised(Dwarf_Die *function)
{
	DIE_FOR_EACH_CHILD(child, function) {
		Dwarf_Attribute location;
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    dwarf_whatform(dwarf_attr(&child, DW_AT_location, &location)) ==
		            DW_FORM_exprloc) {
			Dwarf_Op *steps = NULL;
			size_t count = 0;
			if (!dwarf_getlocation(&location, &steps, &count) && count &&
			    steps->atom == DW_OP_fbreg)
				return false;
		}
	}
	return true;
}

static struct source_type *subject_of(struct type_reader *reader, Dwarf_Die *function)
{
	struct source_type *type = source_type_of(reader, function);
	DIE_FOR_EACH_CHILD(child, function) {
		struct source_type *self = !g_strcmp0(dwarf_diename(&child), "self") &&
		                                           is_generic(dwarf_diename(function))
		                                   ? source_type_of(reader, &child)
		                                   : NULL;
		if (self)
			type = source_type_pointee(self) ?: self;
	}
	return type && is_generic(type->name) ? type : NULL;
}

// A Box is described as a pointer.
static void add_arguments(GPtrArray *types, struct source_type *type)
{
	if (source_type_is_pointer(type))
		g_ptr_array_add(types, source_type_pointee(type));
	DIE_FOR_EACH_CHILD(child, &type->die)
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
			g_ptr_array_add(types, source_type_of(type->reader, &child));
}

// Another instance of the same generic type, whose arguments have the same sizes.
static bool is_lookalike(struct source_type *other, struct source_type *subject)
{
	if (strncmp(other->name, subject->name, strcspn(subject->name, "<") + 1) != 0 ||
	    strstr(other->name, subject->name))
		return false;
	g_autoptr(GPtrArray) ours = g_ptr_array_new();
	g_autoptr(GPtrArray) theirs = g_ptr_array_new();
	add_arguments(ours, subject);
	add_arguments(theirs, other);
	bool is_alike = ours->len && ours->len == theirs->len;
	for (guint i = 0; is_alike && i < ours->len; i++) {
		const struct source_type *a = ours->pdata[i];
		const struct source_type *b = theirs->pdata[i];
		is_alike = a && b && a->size == b->size;
	}
	return is_alike;
}

static void add_variables(GPtrArray *types, struct type_reader *reader, Dwarf_Die *scope, int depth)
{
	DIE_FOR_EACH_CHILD(child, scope) {
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH)
			add_variables(types, reader, &child, depth + 1);
		else if (dwarf_tag(&child) != DW_TAG_inlined_subroutine)
			g_ptr_array_add(types, source_type_of(reader, &child));
	}
}

static void add_parts(GPtrArray *types, struct source_type *type)
{
	add_arguments(types, type);
	g_ptr_array_add(types, source_type_element(type));
	const GArray *fields = source_type_fields(type);
	for (guint i = 0; i < fields->len; i++)
		g_ptr_array_add(types, g_array_index(fields, struct field, i).type);
}

// Searches the types that the caller can reach, nearest first.
static bool caller_has_lookalike(struct type_reader *reader, Dwarf_Die caller,
                                 struct source_type *subject, bool subject_settles)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	if (dwarf_hasattr(&caller, DW_AT_abstract_origin))
		die_step_to_origin(&caller);
	g_ptr_array_add(queue, source_type_of(reader, &caller));
	add_variables(queue, reader, &caller, 0);
	bool has_lookalike = false;
	for (guint i = 0; i < queue->len && g_hash_table_size(seen) < MAX_SEARCHED_TYPES; i++) {
		struct source_type *type = queue->pdata[i];
		if (!type || !g_hash_table_add(seen, type))
			continue;
		if (!g_strcmp0(type->name, subject->name)) {
			if (subject_settles ||
			    (!has_lookalike && is_generic(dwarf_diename(&caller))))
				return false;
			continue;
		}
		has_lookalike |= type->name && is_lookalike(type, subject);
		add_parts(queue, type);
	}
	return has_lookalike;
}

static const struct function *rust_function_at(struct code *code, const struct location *location)
{
	const struct function *function =
	        code ? scopes_function_at(code->binary->scopes, location->address - 1) : NULL;
	return function && die_language(function_die(function)) == DW_LANG_Rust ? function : NULL;
}

static void fill_check(struct rust_merging *merging, struct call_check *check,
                       const struct location *inner, const struct location *outer)
{
	struct code *code = code_set_at(merging->codes, inner);
	const struct function *function = rust_function_at(code, inner);
	const struct function *caller =
	        inner->module == outer->module ? rust_function_at(code, outer) : NULL;
	struct scope *site = caller ? function_scope_at(caller, outer->address - 1) : NULL;
	if (!function || !site || !is_optimised(function_die(function)))
		return;
	check->subject = subject_of(code->types, function_die(function));
	// Functions that were written apart seldom have the same code, unlike instances of one.
	bool is_instance = is_generic(dwarf_diename(function_die(function)));
	check->is_doubtful = check->subject && caller_has_lookalike(code->types, site->routine->die,
	                                                            check->subject, !is_instance);
}

static const struct call_check *check_call(struct rust_merging *merging, uint32_t inner,
                                           uint32_t outer)
{
	struct call_check draft = {.locations = (uint64_t)inner << 32 | outer};
	struct call_check *check = g_hash_table_lookup(merging->checks, &draft);
	if (!check) {
		check = g_memdup2(&draft, sizeof(draft));
		g_hash_table_add(merging->checks, check);
		const struct location *locations = (const void *)merging->profile->locations->data;
		fill_check(merging, check, &locations[inner], &locations[outer]);
	}
	return check;
}

bool rust_merging_may_hide(struct rust_merging *merging, uint32_t stack,
                           struct source_type *element)
{
	const struct stack *stacks = (const void *)merging->profile->stacks->data;
	for (int i = 0; i < MAX_CALLERS && stacks[stack].caller >= STACK_ROOTS; i++) {
		const struct stack *caller = &stacks[stacks[stack].caller];
		const struct call_check *check =
		        check_call(merging, stacks[stack].location, caller->location);
		// A function that does not name the element, nor a generic type around it, did not
		// choose it.
		if (!check->subject || !(is_generic(element->name) ||
		                         strstr(check->subject->name, element->name ?: "[")))
			return false;
		if (check->is_doubtful)
			return true;
		stack = stacks[stack].caller;
	}
	return false;
}
