// A forked child's own capture, which holds only what the child changes. The file is made at once,
// while the child still has its parent's rights. All else waits until the child first uses the
// heap, which many never do.
#pragma once

// Handlers for pthread_atfork.
void inherit_before_fork(void);
void inherit_after_fork_in_child(void);

// Needs the lock.
void inherit_heap(void);
