// Which calls are an Objective-C program's own, and which its frameworks' or its runtime's.
#pragma once

#include "analysis/sites.h"

// The site of a bucket, in a profile that has sites->objc_modules.
struct call objc_sites_fold(struct sites *sites, const struct bucket *bucket);

// Whether a framework or the runtime decides how the blocks are laid out and sized.
bool objc_sites_is_internal(struct sites *sites, const struct bucket *bucket);
// Whether the blocks are a GNU runtime's tables, which Apple's would not allocate.
bool objc_sites_is_gnu_only(struct sites *sites, const struct bucket *bucket);

// In any language.
static inline struct call bucket_site(struct sites *sites, const struct bucket *bucket)
{
	return sites->objc_modules && !sites->no_fold ? objc_sites_fold(sites, bucket)
	                                              : sites_fold(sites, bucket->stack);
}
