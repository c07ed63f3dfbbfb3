// uthash, for tables that are used under the lock. It must neither call malloc nor exit.
#pragma once

#include "agent/system/compiler.h"
#include "agent/system/pages.h"

INTERNAL struct pool locked_pool;

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(bytes) pool_take(&locked_pool, bytes)
#define uthash_free(pointer, bytes) ((void)0)
#include <uthash.h>
