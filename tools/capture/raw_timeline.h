// Makes a process's timeline from the agent's points, and from polls of its raw capture.
#pragma once

#include "capture/raw_reader.h"

// Comes after the process's buckets have been read.
void raw_timeline_read(struct raw_reader *reader);
// The polls are struct raw_poll, in the order of time. They replace the agent's points, except
// for those that show what they missed.
void raw_timeline_add_polls(struct process *process, const GArray *polls);
// Of very many processes, only the largest keep what their heaps were made of.
void timelines_limit_parts(struct profile *profile);
