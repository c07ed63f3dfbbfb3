// The notes of a core file: its process, its threads and the names of its mappings.
#pragma once

#include "model/profile.h"
#include "process/memory.h"

#include <gelf.h>

struct core_notes {
	struct profile *profile;
	struct process *process; // its machine has been set
	GArray *threads;         // struct thread_state
	GArray *files;           // struct mapping, without permissions
	uint64_t page_bytes;
	uint64_t in_first_stack; // an address
};

// Adds those of one PT_NOTE segment. False if they are damaged.
bool core_notes_read(struct core_notes *notes, Elf *elf, const GElf_Phdr *segment);
