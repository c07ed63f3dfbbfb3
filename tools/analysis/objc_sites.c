#include "analysis/objc_sites.h"

#include "layout/objc_class.h"

#define MAX_FRAMES 256
// A closure is copied to the heap by its maker, or by a setter that the maker calls.
#define MAX_FRAMES_TO_MAKER 16

// Who decided that a block was needed, and its size.
struct origin {
	enum {
		ORIGIN_PROGRAM,
		ORIGIN_LIBRARY, // a framework or the runtime, to do what the program asked
		ORIGIN_TABLES,  // the runtime, for its classes, selectors and messages
	} kind;
	struct call entry; // into the runtime, for its tables
};

static bool is_programs(const struct sites *sites, const struct call_site *site)
{
	return g_hash_table_contains(sites->objc_modules, site->module);
}

// Follows the calls inside the runtime outwards, and leaves *call at the last of them.
static struct origin origin_in_runtime(struct sites *sites, struct call *call)
{
	enum runtime_work work = RUNTIME_UNKNOWN, outermost = RUNTIME_UNKNOWN;
	struct call next = *call;
	for (int i = 0; i < MAX_FRAMES && !call_is_root(next);
	     i++, next = call_caller(sites->profile, next)) {
		const struct call_site *site = sites_at(sites, next);
		if (site->role == CALL_AGENT)
			continue;
		if (site->objc_library != OBJC_LIBRARY_RUNTIME)
			break;
		*call = next;
		outermost = site->runtime_work;
		if (work == RUNTIME_UNKNOWN && outermost != RUNTIME_ALLOCATES)
			work = outermost;
	}
	if (work == RUNTIME_UNKNOWN && outermost == RUNTIME_ALLOCATES)
		return (struct origin){ORIGIN_PROGRAM, *call};
	return (struct origin){work == RUNTIME_SERVES ? ORIGIN_LIBRARY : ORIGIN_TABLES, *call};
}

static struct origin origin_of(struct sites *sites, uint32_t stack)
{
	struct call call = {stack, 0};
	bool innermost = true;
	for (int i = 0; i < MAX_FRAMES && !call_is_root(call);
	     i++, call = call_caller(sites->profile, call)) {
		const struct call_site *site = sites_at(sites, call);
		if (is_programs(sites, site))
			break;
		if (site->objc_library == OBJC_LIBRARY_RUNTIME) {
			struct origin origin = origin_in_runtime(sites, &call);
			if (origin.kind != ORIGIN_PROGRAM)
				return origin;
		} else if (site->objc_library) {
			// In a stripped framework, NSZoneMalloc jumps to a function without a name.
			bool passes_on = site->frame->function ? site->passes_on : innermost;
			if (!passes_on)
				return (struct origin){ORIGIN_LIBRARY, call};
		}
		innermost &= site->role == CALL_AGENT;
	}
	return (struct origin){ORIGIN_PROGRAM, call};
}

// What a framework allocates, itself or through other libraries, goes to the program's nearest
// call. A root if that changes nothing.
static struct call charged_call(struct sites *sites, uint32_t stack)
{
	struct call call = {stack, 0}, in_framework = {0};
	bool passed_framework = false;
	for (int i = 0; i < MAX_FRAMES && !call_is_root(call);
	     i++, call = call_caller(sites->profile, call)) {
		const struct call_site *site = sites_at(sites, call);
		if (is_programs(sites, site) && !passed_framework)
			break;
		if (is_programs(sites, site) && site->role == CALL_OWN)
			return call;
		passed_framework |= site->objc_library != OBJC_LIBRARY_NONE;
		if (call_is_root(in_framework) && site->objc_library &&
		    site->role == CALL_KNOWN_WRAPPER && !site->passes_on)
			in_framework = call;
	}
	return in_framework;
}

static struct call maker_of_closure(struct sites *sites, const struct type *closure,
                                    struct call site)
{
	struct call call = site;
	for (int i = 0; i < MAX_FRAMES_TO_MAKER && !call_is_root(call);
	     i++, call = call_caller(sites->profile, call)) {
		const struct call_site *maker = sites_at(sites, call);
		if (maker->role == CALL_OWN &&
		    g_str_equal(maker->name, closure->name + strlen(OBJC_CLOSURE_PREFIX)))
			return call;
	}
	return site;
}

static const struct type *class_of(const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	return type && type->kind == TYPE_OBJC_CLASS ? type : NULL;
}

struct call objc_sites_fold(struct sites *sites, const struct bucket *bucket)
{
	const struct type *class = class_of(bucket);
	// Whichever message happened to come first is not to blame for them.
	struct origin origin = class ? (struct origin){0} : origin_of(sites, bucket->stack);
	if (origin.kind == ORIGIN_TABLES &&
	    sites_at(sites, origin.entry)->role != CALL_FOUND_WRAPPER)
		return origin.entry;
	struct call site = charged_call(sites, bucket->stack);
	if (call_is_root(site))
		site = sites_fold(sites, bucket->stack);
	return class && g_str_has_prefix(class->name, OBJC_CLOSURE_PREFIX)
	               ? maker_of_closure(sites, class, site)
	               : site;
}

bool objc_sites_is_internal(struct sites *sites, const struct bucket *bucket)
{
	if (class_of(bucket))
		return class_of(bucket)->library;
	return sites->objc_modules && origin_of(sites, bucket->stack).kind != ORIGIN_PROGRAM;
}

bool objc_sites_is_gnu_only(struct sites *sites, const struct bucket *bucket)
{
	if (class_of(bucket))
		return objc_class_is_association(class_of(bucket));
	return sites->objc_modules && origin_of(sites, bucket->stack).kind == ORIGIN_TABLES;
}
