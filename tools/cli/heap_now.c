#include "cli/heap_now.h"

#include "base/failure.h"
#include "cli/load.h"
#include "contents/contents.h"
#include "contents/walked.h"
#include "heap/reading.h"
#include "process/core.h"
#include "process/stop.h"
#include "process/unprofiled.h"
#include "report/terminal.h"

struct locate_options heap_now_symbols(const struct locate_options *given, uint32_t pid)
{
	struct locate_options symbols = *given;
	g_autofree char *root = unprofiled_other_root(pid);
	symbols.sysroot = given->sysroot ?: g_intern_string(root);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", pid);
	symbols.program = g_intern_string(program);
	return symbols;
}

static struct memory *open_memory(uint32_t pid, const struct stop *stop, GError **error)
{
	struct memory *memory = memory_of_process(pid, error);
	if (memory && stop)
		stop_tell_threads(stop, memory);
	return memory;
}

// Returns whether the process was let go too early.
static bool let_go(struct stop *stop)
{
	if (!stop || stop_end(stop))
		return false;
	terminal_say("the process went on after %d s, before all of it was read", STOP_SECONDS);
	return true;
}

// Binaries are opened first, which may take long, and the memory again after that.
static bool walk_process(struct resolver *resolver, struct profile *profile, uint32_t pid,
                         const struct agent *sampler, struct now_terms terms, GError **error)
{
	g_autoptr(Memory) earlier = memory_open(pid, error);
	if (!earlier)
		return false;
	memory_list_mappings(earlier, false);
	walked_prepare(resolver, profile, earlier);
	struct stop *stop = terms.stops ? stop_begin(pid, error) : NULL;
	if (terms.stops && !stop)
		return false;
	uint64_t cpu_ns = unprofiled_cpu_ns(pid);
	g_autoptr(Memory) memory = open_memory(pid, stop, error);
	g_autoptr(Heap) samples = memory && sampler ? heap_new() : NULL;
	g_autoptr(GArray) own_ranges = samples ? agent_own_ranges(sampler, memory) : NULL;
	if (samples)
		agent_list_blocks(sampler, memory, samples, NO_DEADLINE);
	struct walk_terms walk = {terms.stops, terms.keeps_examples, samples, own_ranges};
	struct walked *walked =
	        memory ? walked_read(resolver, profile, profile->processes->pdata[0], memory, walk,
	                             error)
	               : NULL;
	bool has_ended = memory && !unprofiled_has_memory(memory);
	bool has_moved = stop ? let_go(stop) : unprofiled_cpu_ns(pid) != cpu_ns;
	if (walked)
		walked_finish(walked, has_moved);
	if (!has_ended && memory && !walked)
		g_prefix_error(error, "process %u: ", pid);
	if (!has_ended)
		return walked;
	g_clear_error(error);
	return fail(error, "process %u ended, or ran another program, while it was read", pid);
}

static struct process *add_walked_process(struct profile *profile)
{
	struct process *process = profile_add_process(profile);
	process->flags = RAW_WALKED;
	process->end_known = process->was_running = true;
	return process;
}

static struct profile *read_unprofiled(struct resolver *resolver, uint32_t pid,
                                       struct now_terms terms, GError **error)
{
	g_autoptr(Profile) profile = profile_new();
	return unprofiled_describe(profile, add_walked_process(profile), pid, error) &&
	                       walk_process(resolver, profile, pid, NULL, terms, error)
	               ? g_steal_pointer(&profile)
	               : NULL;
}

static bool find_agent(uint32_t pid, const char *raw_path, struct agent_identity *identity,
                       struct agent *agent, GError **error)
{
	if (!agent_identity_read(raw_path, identity))
		return fail(error, "it has the agent of another release");
	// In a container, the process knows itself by another pid.
	struct agent_identity outside = *identity;
	outside.pid = pid;
	return agent_find(outside, agent, error);
}

static void walk_sampled(struct resolver *resolver, struct profile *profile,
                         const struct agent *agent, struct now_terms terms)
{
	g_autoptr(GError) refusal = NULL;
	if (profile->processes->len == 1 &&
	    !walk_process(resolver, profile, agent->pid, agent, terms, &refusal))
		((struct process *)profile->processes->pdata[0])->unread_reason =
		        profile_intern(profile, refusal->message);
}

// The heap is read before the counts are, so that each of its blocks has a bucket.
static struct profile *read_profiled(struct resolver *resolver, uint32_t pid, const char *raw_path,
                                     struct now_terms terms, GError **error)
{
	g_autoptr(GPtrArray) all =
	        g_ptr_array_new_with_free_func((GDestroyNotify)process_heaps_free);
	struct process_heaps *heaps = g_new0(struct process_heaps, 1);
	g_ptr_array_add(all, heaps);
	struct agent agent = {0};
	g_autoptr(GError) refusal = NULL;
	bool is_found = find_agent(pid, raw_path, &heaps->identity, &agent, &refusal);
	bool is_walked = is_found && agent.sample_bytes && agent.flags & RAW_GLIBC_HEADERS;
	struct stop *stop = NULL;
	if (terms.stops && !is_walked && !(stop = stop_begin(pid, error)))
		return NULL;
	if (is_found)
		heaps->mapped[READING_AT_EXIT] = mapped_read(&agent, NO_DEADLINE);
	if (is_found && !is_walked)
		heaps->heaps[READING_AT_EXIT] = agent_read_heap(
		        &agent,
		        (struct reading_terms){.deadline = NO_DEADLINE,
		                               .keeps_examples = terms.keeps_examples,
		                               .stop = stop},
		        &refusal);
	heaps->refusal = refusal ? g_strdup(refusal->message) : NULL;
	struct profile *profile = load_unresolved(raw_path, error);
	let_go(stop);
	if (!profile)
		return NULL;
	resolver_resolve(resolver, profile);
	contents_join_all(resolver, profile, all);
	if (is_walked)
		walk_sampled(resolver, profile, &agent, terms);
	return profile;
}

struct profile *heap_now_of_process(struct resolver *resolver, uint32_t pid, const char *raw_path,
                                    struct now_terms terms, GError **error)
{
	return raw_path ? read_profiled(resolver, pid, raw_path, terms, error)
	                : read_unprofiled(resolver, pid, terms, error);
}

struct profile *heap_now_of_core(const struct locate_options *symbols, const char *path,
                                 struct now_terms terms, GError **error)
{
	g_autoptr(Profile) profile = profile_new();
	struct process *process = add_walked_process(profile);
	process->flags |= RAW_FROM_CORE;
	g_autoptr(Memory) memory = memory_of_core(path, symbols->sysroot, profile, process, error);
	if (!memory)
		return NULL;
	g_autoptr(Resolver) resolver = resolver_new(symbols);
	walked_prepare(resolver, profile, memory);
	struct walk_terms walk = {.is_still = true, .keeps_examples = terms.keeps_examples};
	struct walked *walked = walked_read(resolver, profile, process, memory, walk, error);
	if (!walked) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	walked_finish(walked, false);
	return g_steal_pointer(&profile);
}
