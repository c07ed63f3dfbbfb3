// GNUstep objects that are easy to miscount, and values on each side of what Apple would tag.
#import <Foundation/Foundation.h>

#include <malloc/malloc.h>
#include <objc/runtime.h>

@interface Plain : NSObject {
	long first, second;
}
@end
@implementation Plain
@end

@interface Changed : Plain
@end
@implementation Changed
@end

@interface Zoned : Plain
@end
@implementation Zoned
@end

static void make_values(void)
{
	const char *texts[] = {
	        "a",          "1234567",  "012345678",    "eilotrm.apd", // tagged
	        "0123456789", "qqqqqqqq", "eilotrm.apdn", "a much longer string than that"};
	for (int index = 0; index < 8; index++)
		[[NSString alloc] initWithUTF8String:texts[index]];
	[[NSNumber alloc] initWithInt:1000];
	[[NSNumber alloc] initWithLongLong:-(1LL << 55)];
	[[NSNumber alloc] initWithDouble:1e9];
	[[NSNumber alloc] initWithLongLong:1LL << 55];
	[[NSNumber alloc] initWithDouble:0.5];
}

int main(void)
{
	NSAutoreleasePool *pool = [NSAutoreleasePool new];
	Plain *plain = [Plain new];
	printf("%zu\n", malloc_size(plain));
	[[[Plain alloc] init] release];
	NSCopyObject(plain, 0, NULL);
	NSAllocateObject([Plain class], 100, NULL);
	NSAllocateObject([Plain class], 100000, NULL);
	// The second class comes long after the first, and every other object goes again.
	id changed[700];
	for (int index = 0; index < 700; index++)
		changed[index] = [Plain new];
	for (int index = 0; index < 700; index++) {
		object_setClass(changed[index], [Changed class]);
		if (index % 2)
			[changed[index] release];
	}

	Class made = objc_allocateClassPair([Plain class], "Made", 0);
	class_addIvar(made, "added", sizeof(long), 3, @encode(long));
	objc_registerClassPair(made);
	[made new];

	NSZone *zone = NSCreateZone(8192, 8192, YES);
	for (int index = 0; index < 500; index++)
		[Zoned allocWithZone:zone];
	make_values();
	[pool release];
	return 0;
}
