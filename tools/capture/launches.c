#include "capture/launches.h"

#include "base/identity.h"
#include "process/preload_check.h"

struct launch {
	uint32_t pid;
	uint64_t earliest_ns;
	const char *path;
};

struct launches {
	struct profile *profile;
	GArray *expected;
	GHashTable *latest_starts; // by pid, of the images that began with an exec
};

struct launches *launches_new(struct profile *profile)
{
	struct launches launches = {profile, g_array_new(false, false, sizeof(struct launch)),
	                            identity_map_new()};
	return g_memdup2(&launches, sizeof(launches));
}

void launches_free(struct launches *launches)
{
	g_array_unref(launches->expected);
	g_hash_table_unref(launches->latest_starts);
	g_free(launches);
}

void launches_expect(struct launches *launches, uint32_t pid, uint64_t earliest_ns,
                     const char *path)
{
	struct launch launch = {pid, earliest_ns, profile_intern(launches->profile, path)};
	g_array_append_val(launches->expected, launch);
}

void launches_read(struct launches *launches, const struct raw_header *header)
{
	uintptr_t *latest = IDENTITY_SLOT(launches->latest_starts, header->pid);
	if (!(header->flags & RAW_FORKED))
		*latest = MAX(*latest, header->start_unix_ns);
	for (size_t i = 0; i < RAW_LAUNCHES; i++) {
		const struct raw_launch *launch = &header->launches[i];
		g_autofree char *path = g_strndup(launch->path, sizeof(launch->path));
		if (launch->pid)
			launches_expect(launches, launch->pid, header->start_unix_ns + 1, path);
	}
}

void launches_check(struct launches *launches)
{
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < launches->expected->len; i++) {
		struct launch launch = g_array_index(launches->expected, struct launch, i);
		if (*IDENTITY_SLOT(launches->latest_starts, launch.pid) < launch.earliest_ns &&
		    g_hash_table_add(reported, (char *)launch.path))
			profile_add_loss(launches->profile, "%s was not profiled: %s",
			                 *launch.path ? launch.path : "a child",
			                 preload_problem_text(preload_check(launch.path)));
	}
}
