// Most buckets of a large capture have a few blocks, and their contents repeat. With one entry for
// each different kind, the readings are small enough for the processor's cache.
#pragma once

#include "model/profile.h"

// Makes the buckets whose contents are equal point to one entry. Call it once they are complete.
void profile_share_contents(struct profile *profile);
