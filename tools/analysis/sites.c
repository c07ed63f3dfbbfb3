#include "analysis/sites.h"

#include "base/identity.h"

#include <inttypes.h>

#define MAX_FOLDED_FRAMES 256

// The executable, and every module with methods that is no framework.
static GHashTable *find_objc_modules(const struct profile *profile)
{
	bool any = false;
	for (guint i = 0; i < profile->modules->len; i++)
		any |= objc_library_named(((struct module *)profile->modules->pdata[i])->name) !=
		       OBJC_LIBRARY_NONE;
	GHashTable *modules = any ? g_hash_table_new(NULL, NULL) : NULL;
	for (guint i = 0; any && i < profile->locations->len; i++) {
		const struct location *location =
		        &g_array_index(profile->locations, struct location, i);
		const struct module *module = location->module;
		if (module && location->frame_count && !objc_library_named(module->name) &&
		    (!strstr(module->name, ".so") ||
		     wrapper_is_method(&location->frames[location->frame_count - 1])))
			g_hash_table_add(modules, (void *)module);
	}
	return modules;
}

struct sites *sites_new(const struct profile *profile, const struct query *query)
{
	struct sites *sites = g_rc_box_new(struct sites);
	*sites = (struct sites){
	        .profile = profile,
	        .fold = query->fold,
	        .no_fold = query->no_fold,
	        .of_mappings = query->by == BY_MAPPING,
	        .strings = g_string_chunk_new(4096),
	        .first_frames = g_new(uint32_t, profile->locations->len),
	        .identities = identity_map_new(),
	        .objc_modules = find_objc_modules(profile),
	        .all = g_ptr_array_new_with_free_func(g_free),
	};
	uint32_t frames = 0;
	for (guint i = 0; i < profile->locations->len; i++) {
		sites->first_frames[i] = frames;
		frames += g_array_index(profile->locations, struct location, i).frame_count;
	}
	sites->of_frames = g_new0(struct call_site *, frames);
	if (!query->no_fold && !sites->of_mappings)
		wrapper_rule_apply(sites);
	return sites;
}

static void sites_clear(void *data)
{
	struct sites *sites = data;
	g_string_chunk_free(sites->strings);
	g_free(sites->first_frames);
	g_free(sites->of_frames);
	g_hash_table_unref(sites->identities);
	g_clear_pointer(&sites->objc_modules, g_hash_table_unref);
	g_ptr_array_unref(sites->all);
}

void sites_release(struct sites *sites)
{
	g_rc_box_release_full(sites, sites_clear);
}

static const char *name_by_offset(struct sites *sites, const struct location *location)
{
	g_autofree char *name = location->module
	                                ? g_strdup_printf("%s+0x%" PRIx64, location->module->name,
	                                                  location->address)
	                                : g_strdup_printf("0x%" PRIx64, location->address);
	return g_string_chunk_insert_const(sites->strings, name);
}

static enum call_role role_by_name(const struct sites *sites, const struct call_site *site)
{
	if (site->module && g_str_has_prefix(site->module->name, "libheapslack.so"))
		return CALL_AGENT;
	for (char **name = sites->fold; name && *name; name++)
		if (wrapper_is_named(*name, site->module, site->name))
			return CALL_FOUND_WRAPPER;
	bool known = sites->of_mappings
	                     ? wrapper_is_mapping_layer(site->frame)
	                     : site->objc_library || wrapper_is_known(site->module, site->frame);
	return known && !sites->no_fold ? CALL_KNOWN_WRAPPER : CALL_OWN;
}

struct call_site *sites_find_slow(struct sites *sites, struct call call)
{
	const struct location *location = call_location(sites->profile, call);
	const struct frame *frame = call_frame(sites->profile, call);
	const struct module *module = location->module;
	bool has_source = frame->function && frame->line;
	uintptr_t *slot =
	        IDENTITY_SLOT(sites->identities, identity_of(module ? module->name : NULL),
	                      identity_of(frame->function), identity_of(frame->file), frame->line,
	                      has_source ? 0 : location->address);
	if (*slot)
		return (struct call_site *)*slot;
	struct call_site *site = g_new(struct call_site, 1);
	*site = (struct call_site){
	        .module = module,
	        .frame = frame,
	        .name = frame->function ?: name_by_offset(sites, location),
	        .function = identity_of(frame->function) ?: location->function_address ?: location->address,
	        .index = sites->all->len,
	        .objc_library = module ? objc_library_named(module->name) : OBJC_LIBRARY_NONE,
	};
	site->passes_on = site->objc_library && wrapper_is_known(module, frame);
	if (site->objc_library == OBJC_LIBRARY_RUNTIME)
		site->runtime_work = wrapper_runtime_work(frame);
	site->role = role_by_name(sites, site);
	g_ptr_array_add(sites->all, site);
	*slot = (uintptr_t)site;
	return site;
}

struct call sites_innermost(struct sites *sites, uint32_t stack)
{
	struct call call = {stack, 0};
	for (int i = 0; i < MAX_FOLDED_FRAMES && !call_is_root(call) &&
	                sites_at(sites, call)->role == CALL_AGENT;
	     i++)
		call = call_caller(sites->profile, call);
	return call;
}

struct call sites_fold(struct sites *sites, uint32_t stack)
{
	struct call call = {stack, 0};
	for (int i = 0; i < MAX_FOLDED_FRAMES && !call_is_root(call); i++) {
		if (sites_at(sites, call)->role == CALL_OWN)
			return call;
		call = call_caller(sites->profile, call);
	}
	return sites_innermost(sites, stack);
}
