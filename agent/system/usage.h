// What the kernel has counted for this process, kept in the capture's header.
#pragma once

void usage_note_start(void);
// At exit and before exec.
void usage_note_end(void);
