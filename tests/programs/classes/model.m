#include "root.h"

// GCC's ABI has no private ivars.
#if defined(__APPLE__) || \
        defined(__OBJC_GNUSTEP_RUNTIME_ABI__) && __OBJC_GNUSTEP_RUNTIME_ABI__ >= 20
@interface Model () {
	void *store;
	char state;
}
@end
#endif

@implementation Model
@end
