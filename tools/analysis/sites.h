// Tells allocation sites from wrappers. The answer depends on the whole profile, and so is the
// same in every view and for every process.
#pragma once

#include "analysis/query.h"
#include "analysis/wrapper_names.h"
#include "common/objc_libraries.h"
#include "model/call.h"

enum call_role {
	CALL_OWN,
	CALL_AGENT,
	CALL_KNOWN_WRAPPER,
	CALL_FOUND_WRAPPER, // by the call tree, or by the user
};

// A call in the source: every place that it was inlined into has the same one.
struct call_site {
	const struct module *module;
	const struct frame *frame;
	const char *name;
	uint64_t function; // equal for the calls in one function of the module
	uint32_t index;
	enum call_role role;
	enum objc_library objc_library; // of its module
	bool passes_on;                 // in such a library: it has the name of a wrapper
	enum runtime_work runtime_work; // in the runtime
};

struct sites {
	const struct profile *profile;
	char **fold;
	bool no_fold;
	bool of_mappings; // which have wrappers of their own
	GStringChunk *strings;
	uint32_t *first_frames;       // for each location, its first index in of_frames
	struct call_site **of_frames; // filled on demand
	GHashTable *identities;
	// The set of those with the program's own code; NULL without an Objective-C library.
	GHashTable *objc_modules;
	GPtrArray *all; // struct call_site
};

// Counts references.
struct sites *sites_new(const struct profile *profile, const struct query *query);
void sites_release(struct sites *sites);

struct call_site *sites_find_slow(struct sites *sites, struct call call);

// The call is no root.
static inline struct call_site *sites_at(struct sites *sites, struct call call)
{
	uint32_t location =
	        g_array_index(sites->profile->stacks, struct stack, call.stack).location;
	struct call_site **site = &sites->of_frames[sites->first_frames[location] + call.depth];
	return *site ?: (*site = sites_find_slow(sites, call));
}

// The innermost call that is no wrapper. If all are, the innermost outside the agent; or a root.
struct call sites_fold(struct sites *sites, uint32_t stack);
// Past the agent's own frames.
struct call sites_innermost(struct sites *sites, uint32_t stack);

// Marks the wrappers that the call tree gives away.
void wrapper_rule_apply(struct sites *sites);
