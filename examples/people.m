// Why does class_getInstanceSize say 24 when malloc_size says 32? Profile this to see.
#import <Foundation/Foundation.h>

// 8 bytes of isa and 8 of ivars fill a 16-byte class.
@interface JZPerson : NSObject {
	int age;
	int num;
}
@end

// 24 bytes, in a 32-byte class.
@interface JZBoy : JZPerson {
	int sex;
	int sex2;
}
@end

// 48 bytes in any order, but nothing here sets its three objects.
@interface OSTestObject : NSObject {
	id name;
	id name2;
	int count;
	NSString *str;
	NSInteger lcount;
}
@end

// 48 bytes in this order, and 32 with the small ivars together.
@interface Reading : NSObject {
	char unit;
	double value;
	char quality;
	double time;
	int sensor;
}
@end

// Made-up values, so that no two objects are equal.
@implementation JZPerson
- (id)init
{
	age = (int)mrand48();
	num = (int)mrand48();
	return [super init];
}
@end

@implementation JZBoy
- (id)init
{
	sex = (int)mrand48();
	sex2 = (int)mrand48();
	return [super init];
}
@end

@implementation OSTestObject
- (id)init
{
	count = (int)mrand48();
	lcount = mrand48() * mrand48();
	return [super init];
}
@end

@implementation Reading
- (id)init
{
	unit = (char)mrand48();
	value = drand48();
	quality = (char)mrand48();
	time = drand48();
	sensor = (int)mrand48();
	return [super init];
}
@end

int main(void)
{
	NSAutoreleasePool *pool = [NSAutoreleasePool new];
	NSMutableArray *objects = [NSMutableArray arrayWithCapacity:150000];

	for (int made = 0; made < 10000; made++)
		[objects addObject:[[NSObject new] autorelease]];
	for (int made = 0; made < 20000; made++)
		[objects addObject:[[JZPerson new] autorelease]];
	for (int made = 0; made < 50000; made++)
		[objects addObject:[[JZBoy new] autorelease]];
	for (int made = 0; made < 30000; made++)
		[objects addObject:[[OSTestObject new] autorelease]];
	for (int made = 0; made < 40000; made++)
		[objects addObject:[[Reading new] autorelease]];

	printf("made %lu objects\n", (unsigned long)[objects count]);
	[pool release];
	return 0;
}
