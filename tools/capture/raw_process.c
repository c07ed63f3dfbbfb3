#include "capture/raw_process.h"

#include "capture/bounds.h"
#include "capture/mapping_buckets.h"
#include "capture/raw_buckets.h"
#include "capture/raw_origin.h"
#include "capture/raw_timeline.h"

static const struct {
	enum raw_flag flag;
	const char *loss;
} flag_losses[] = {
        {RAW_LOST_DISK, "recording stopped early, as the capture could not grow on disk; free some "
                        "space or write it elsewhere"},
        {RAW_LOST_MEMORY, "recording stopped early, as the agent ran out of memory or address "
                          "space; raise the limit (ulimit -v) or use --sample"},
        {RAW_LOST_FILE_SIZE, "recording stopped early, as the capture reached its file size limit; "
                             "raise it (ulimit -f) or use --sample"},
        {RAW_LOST_SANDBOX, "recording stopped early, as its seccomp filter forbids a system call "
                           "that the agent needs; turn the sandbox off while profiling"},
        {RAW_LIBC_BYPASSED, "it also calls glibc's own allocator directly, whose blocks were not "
                            "seen; profile it with glibc's allocator alone"},
        {RAW_ALIGNED_BYPASSED, "one of its libraries replaces memalign, posix_memalign or "
                               "aligned_alloc, whose blocks may not have been seen"},
        {RAW_DEEPBIND, "it opened a library with RTLD_DEEPBIND or dlmopen, which may bypass the "
                       "agent: the library's blocks are then missed, and those that it frees are "
                       "shown as live; open it with a plain dlopen"},
        {RAW_USABLE_UNKNOWN, "its allocator cannot tell a block's usable size, so slack was not "
                             "measured; model it with --allocator"},
};

static void add_losses(struct profile *profile, const struct raw_header *header)
{
	const char *program = header->program;
	for (size_t i = 0; i < G_N_ELEMENTS(flag_losses); i++)
		if (header->flags & flag_losses[i].flag)
			profile_add_loss(profile, "%s: %s", program, flag_losses[i].loss);
	if (g_str_equal(header->allocator, "sanitizer"))
		profile_add_loss(
		        profile,
		        "%s: a sanitizer such as AddressSanitizer (ASan) replaces its allocator, "
		        "so its real heap cannot be measured; build it without -fsanitize",
		        program);
	else if (header->flags & RAW_MALLOC_BYPASSED &&
	         !g_str_equal(header->allocator_path, program))
		profile_add_loss(profile,
		                 "%s: its allocations were not seen, as %s comes before the agent "
		                 "in LD_PRELOAD; add it after what is already there, as in "
		                 "LD_PRELOAD=\"$LD_PRELOAD %s\"",
		                 program, header->allocator_path, header->allocator_path);
	else if (header->flags & RAW_MALLOC_BYPASSED)
		profile_add_loss(profile,
		                 "%s: its allocations were not seen, as it uses its own allocator: "
		                 "malloc is defined in %s, ahead of the agent; link the allocator "
		                 "as a shared library, or build with the system's malloc",
		                 program, header->allocator_path);
	if (header->lost_children)
		profile_add_loss(
		        profile, "%s: %u forked children could not create a capture; %s", program,
		        header->lost_children,
		        header->flags & RAW_SANDBOXED
		                ? "turn its seccomp sandbox off while profiling"
		                : "write captures to a folder that they can reach and write to");
}

static void read_header(struct profile *profile, struct process *process,
                        const struct raw_header *header)
{
	process->pid = header->pid;
	process->parent_pid = header->parent_pid;
	process->machine = header->machine;
	process->flags = header->flags;
	process->page_bytes = header->page_bytes;
	process->program = profile_intern(profile, header->program);
	process->command = profile_intern(profile, header->command);
	process->allocator = profile_intern(profile, header->allocator);
	process->allocator_version = profile_intern(profile, header->allocator_version);
	process->start_unix_ns = header->start_unix_ns;
	process->duration_ns = header->duration_ns;
	process->sample_bytes = header->sample_bytes;
	process->peak_error_bytes = header->peak_error_bytes;
}

static bool read_counts(struct raw_reader *reader, const char *path, GError **error)
{
	g_auto(Tallies) all = tallies_new(&reader->file->header);
	if (!raw_file_load(reader->file, tallies_add, &all, error))
		return false;
	if (reader->file->header.flags & RAW_UNTOUCHED_FORK)
		return true;
	if (!raw_origin_find(reader, path, error) || !raw_notes_read(reader, error) ||
	    !raw_mappings_fill(reader, error))
		return false;
	struct tally *tallies = (void *)all.tallies->data;
	for (guint i = 0; i < all.tallies->len; i++)
		if (!raw_stack_of(reader, tallies[i].stack, &tallies[i].stack, error))
			return false;
	return raw_origin_inherit(reader, &all, error) && raw_buckets_fill(reader, &all, error);
}

bool raw_read(struct catalog *catalog, struct raw_file *file, const char *path, GError **error)
{
	struct profile *profile = catalog->profile;
	struct raw_reader reader = raw_reader_new(catalog, file);
	reader.process = profile_add_process(profile);
	read_header(profile, reader.process, &file->header);
	bool read = read_counts(&reader, path, error) &&
	            (bounds_weigh(reader.process) <= LIMIT_WEIGHT ||
	             fail_damaged(error, "its counts cannot be true"));
	if (read)
		raw_timeline_read(&reader);
	raw_reader_clear(&reader);
	if (read)
		add_losses(profile, &file->header);
	else
		catalog_drop_processes(catalog, profile->processes->len - 1);
	return read;
}
