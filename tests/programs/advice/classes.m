// Makes 1,000 objects of each class, and of some strings and numbers. REORDERED names a file with
// other declarations of Sensor and Probe.
#import <Foundation/Foundation.h>

#define COUNT 1000

@interface JZPerson : NSObject {
	int age, num;
}
@end

@interface JZBoy : JZPerson {
	int sex, sex2;
}
@end

@interface JZChild : JZPerson {
	int sex;
}
@end

@interface OSTestObject : NSObject {
	id name;
	id name2;
	int count;
	NSString *str;
	NSInteger lcount;
}
@end

#ifdef REORDERED
#include REORDERED
#else
@interface Sensor : NSObject {
	char unit;
	double value;
	short id_;
	NSRange span;
	char quality;
}
@end

@interface Probe : Sensor {
	double depth;
	unsigned wet : 1;
	NSString *label;
	unsigned mode : 3;
	char tag[3];
}
@end
#endif

@implementation JZPerson
@end

@implementation JZBoy
@end

@implementation JZChild
@end

@implementation OSTestObject
@end

@implementation Sensor
@end

@implementation Probe
@end

int main(int argc, char **argv)
{
	[NSAutoreleasePool new];
	for (int made = 0; made < COUNT; made++) {
		if (argc == 1) {
			[NSObject new], [JZPerson new], [JZBoy new], [JZChild new];
			[OSTestObject new], [Probe new];
		} else if (strcmp(argv[1], "number") == 0) {
			[[NSNumber alloc] initWithLongLong:atoll(argv[2])];
		} else {
			[[NSString alloc] initWithUTF8String:argv[2]];
		}
	}
	return 0;
}
