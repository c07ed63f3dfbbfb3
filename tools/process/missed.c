// Three signs, from the most telling to the least: a launch that has no capture with its pid; more
// launches than captures; and page faults that no capture accounts for, which is all that a
// launch by raw system calls leaves.
#include "process/missed.h"

#include "base/identity.h"
#include "capture/raw_end.h"
#include "process/preload_check.h"

#include <string.h>

// The page faults that the agent may not have counted. The smallest program takes more than 16.
#define FAULTS_IN_TREE 8
#define FAULTS_IN_EXIT 8
#define FAULTS_IN_FAILED_LAUNCH 4
// Other threads run on during exit, and a raw exit comes long after the agent's last look.
#define FAULTS_UNWATCHED 2048

struct launch {
	uint32_t pid;
	uint64_t earliest_ns;
	const char *path;
};

struct missed {
	struct profile *profile;
	const struct launched *root;
	GArray *launches; // the latest of each image
	int64_t launch_count;
	int64_t exec_image_count;
	GHashTable *latest_starts;  // by pid, of the images that began with an exec
	GHashTable *programs;       // of the same
	uint64_t child_page_faults; // at most
	bool page_faults_unknown;
	bool root_replaced_unseen;
};

struct missed *missed_new(struct profile *profile, const struct launched *root)
{
	struct missed missed = {
	        .profile = profile,
	        .root = root,
	        .launches = g_array_new(false, false, sizeof(struct launch)),
	        .launch_count = 1,
	        .latest_starts = identity_map_new(),
	        .programs = g_hash_table_new(g_str_hash, g_str_equal),
	        .child_page_faults = FAULTS_IN_TREE,
	};
	if (root)
		g_array_append_vals(missed.launches,
		                    &(struct launch){(uint32_t)root->pid, 1,
		                                     profile_intern(profile, root->program)},
		                    1);
	return g_memdup2(&missed, sizeof(missed));
}

void missed_free(struct missed *missed)
{
	g_array_unref(missed->launches);
	g_hash_table_unref(missed->latest_starts);
	g_hash_table_unref(missed->programs);
	g_free(missed);
}

struct image missed_read_header(struct missed *missed, const struct raw_header *header)
{
	for (size_t i = 0; i < RAW_LAUNCHES; i++) {
		const struct raw_launch *noted = &header->launches[i];
		if (!noted->pid)
			continue;
		g_autofree char *path = g_strndup(noted->path, sizeof(noted->path));
		struct launch launch = {noted->pid, header->start_unix_ns + 1,
		                        profile_intern(missed->profile, path)};
		g_array_append_val(missed->launches, launch);
	}
	missed->launch_count += (int64_t)header->launch_attempts - header->launch_failures;
	missed->child_page_faults += (uint64_t)header->launch_failures * FAULTS_IN_FAILED_LAUNCH;
	return (struct image){
	        .pid = header->pid,
	        .parent_pid = header->parent_pid,
	        .start_unix_ns = header->start_unix_ns,
	        .program = profile_intern(missed->profile, header->program),
	        .usage = header->usage,
	        .forked = header->flags & RAW_FORKED,
	        .used_heap = !(header->flags & RAW_UNTOUCHED_FORK),
	        .exited = header->flags & RAW_EXITED,
	        .replaced = raw_ended_in_exec(header),
	};
}

// The kernel's count goes on across exec, so a process's last image has it all.
static void count_page_faults(struct missed *missed, const struct image *image)
{
	missed->page_faults_unknown |=
	        image->end.signal || (image->exited && !image->usage.page_faults);
	bool unwatched = image->exited ? image->usage.threads > 1 : image->used_heap;
	missed->child_page_faults +=
	        image->usage.page_faults + (unwatched ? FAULTS_UNWATCHED : FAULTS_IN_EXIT);
}

void missed_add_image(struct missed *missed, const struct image *image)
{
	if (!image->forked) {
		uintptr_t *latest = IDENTITY_SLOT(missed->latest_starts, image->pid);
		*latest = MAX(*latest, image->start_unix_ns);
		g_hash_table_add(missed->programs, (char *)image->program);
		missed->exec_image_count++;
	}
	if (image->replaced)
		return;
	if (!image->is_root)
		count_page_faults(missed, image);
	else if (!image->exited && !image->end.signal)
		missed->root_replaced_unseen =
		        !g_str_has_prefix(image->program, missed->root->last_name);
}

// Returns how many launches had no capture.
static int64_t report_by_name(const struct missed *missed)
{
	int64_t count = 0;
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < missed->launches->len; i++) {
		struct launch launch = g_array_index(missed->launches, struct launch, i);
		if (*IDENTITY_SLOT(missed->latest_starts, launch.pid) >= launch.earliest_ns)
			continue;
		// In a new pid namespace, a child has another pid than its parent knows.
		g_autofree char *name = g_path_get_basename(launch.path);
		if (missed->launch_count == missed->exec_image_count &&
		    g_hash_table_contains(missed->programs, name))
			continue;
		count++;
		if (g_hash_table_add(reported, (char *)launch.path))
			profile_add_loss(missed->profile, "%s was not profiled: %s",
			                 *launch.path ? launch.path : "a child",
			                 preload_problem_text(preload_check(launch.path)));
	}
	return count;
}

#define CAUSES \
	"link programs dynamically with glibc, and keep LD_PRELOAD and HEAPSLACK_OUTPUT in their " \
	"environment"

void missed_report(const struct missed *missed)
{
	int64_t named = report_by_name(missed);
	int64_t count = missed->launch_count - missed->exec_image_count;
	if (count > named)
		profile_add_loss(missed->profile,
		                 "%" G_GINT64_FORMAT " of the %" G_GINT64_FORMAT
		                 " programs that were started %s not profiled; " CAUSES,
		                 count, missed->launch_count, count == 1 ? "was" : "were");
	if (named || count > 0 || !missed->root)
		return;
	if (missed->root_replaced_unseen)
		profile_add_loss(missed->profile,
		                 "%s was not profiled: a raw system call started it; " CAUSES,
		                 missed->root->last_name);
	if (!missed->page_faults_unknown &&
	    missed->root->children_page_faults > missed->child_page_faults)
		profile_add_loss(
		        missed->profile,
		        "a child was not profiled: the children of %s used memory that no "
		        "capture accounts for, as when raw system calls start a program; " CAUSES,
		        missed->root->program);
}
