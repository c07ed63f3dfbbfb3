// Holds every thread of a process still, with ptrace. No signal is sent, and none is lost.
//
// The tracer is a small process of its own, and the kernel lets the threads go when it ends. It
// ends when heapslack does, however that comes about, and after STOP_SECONDS in any case.
#pragma once

#include "process/memory.h"

#define STOP_SECONDS 30

struct stop;

struct stop *stop_begin(uint32_t pid, GError **error);
// Replaces the memory's threads with the stopped ones, whose registers are known.
void stop_tell_threads(const struct stop *stop, struct memory *memory);
// Frees it. Returns false if the time had run out.
bool stop_end(struct stop *stop);
