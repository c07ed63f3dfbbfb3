// Reads Objective-C type encodings in the GNU dialect, for 64-bit targets.
#pragma once

#include "model/profile.h"

// Describes a variable of that name and encoding. Only a bitfield gets an offset: the position
// that its encoding states. Structs and unions are added to the profile. False when the encoding
// is unknown, malformed or has no size.
bool objc_encoding_parse(struct profile *profile, const char *name, const char *encoding,
                         struct member *member);
