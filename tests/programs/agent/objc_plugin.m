#include <objc/runtime.h>

__attribute__((objc_root_class))
@interface Late {
	Class isa;
	int count;
}
@end

@implementation Late
@end

void *plugin_allocate(void)
{
	return class_createInstance(objc_getClass("Late"), 0);
}
