// A forked child's own capture. The file is made at once, while the child still has its parent's
// rights. It is filled only when the child first uses the heap, which many never do.
#pragma once

// Both need the lock, or a process with one thread.
void inherit_file(void);
void inherit_heap(void);
