// The profile of a running process, with or without the agent, or of a core file.
#pragma once

#include "resolve/resolver.h"

struct now_terms {
	bool stops; // the process is held still while it is read
	bool keeps_examples;
};

// The options, and where the process itself sees its files, as in a container.
struct locate_options heap_now_symbols(const struct locate_options *given, uint32_t pid);
// raw_path is the capture that the process counts in; NULL if it has no agent.
struct profile *heap_now_of_process(struct resolver *resolver, uint32_t pid, const char *raw_path,
                                    struct now_terms terms, GError **error);
struct profile *heap_now_of_core(const struct locate_options *symbols, const char *path,
                                 struct now_terms terms, GError **error);
