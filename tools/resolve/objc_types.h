// What a program's files know about its Objective-C classes, and its runtime does not.
#pragma once

#include "model/profile.h"

// Names closures after the function that made them, and gives bitfields their widths. The table
// maps a struct module to its open struct binary.
void objc_types_complete(struct profile *profile, GHashTable *binaries);
