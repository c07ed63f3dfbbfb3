// The classes of examples/people.m on GCC's runtime alone, without Foundation.
#include <objc/runtime.h>

__attribute__((objc_root_class))
@interface NSObject {
	Class isa;
}
+ (id)new;
@end

@interface JZPerson : NSObject {
	int age, num;
}
@end

@interface JZBoy : JZPerson {
	int sex, sex2;
}
@end

@interface OSTestObject : NSObject {
	id name, name2;
	int count;
	id str;
	long lcount;
}
@end

@implementation NSObject
+ (id)new
{
	return class_createInstance(self, 0);
}
@end

@implementation JZPerson
@end

@implementation JZBoy
@end

@implementation OSTestObject
@end

int main(void)
{
	for (int made = 0; made < 100; made++)
		[NSObject new];
	for (int made = 0; made < 200; made++)
		[JZPerson new];
	for (int made = 0; made < 500; made++)
		[JZBoy new];
	for (int made = 0; made < 300; made++)
		[OSTestObject new];
	return 0;
}
