#include "root.h"

@interface Person : NSObject {
	int age;
	int number;
}
@end
@implementation Person
@end

@interface Clerk : Person {
	int desk;
}
@end
@implementation Clerk
@end

@interface Flagged : NSObject {
	char flag;
}
@end
@implementation Flagged
@end

// It begins in its superclass's tail padding.
@interface Marked : Flagged {
	char mark;
}
@end
@implementation Marked
@end

@interface Loose : NSObject {
	char a;
	double b;
	char c;
	id d;
	unsigned e : 1, f : 9;
}
@end
@implementation Loose
@end

@interface Mixed : NSObject {
	char a;
	float __attribute__((vector_size(16))) b;
	struct {
		unsigned on : 1;
	} c;
	double d;
}
@end
@implementation Mixed
@end

@interface Order : Model {
	char a;
	double b;
	char c;
}
@end
@implementation Order
@end

// The bytes after Model's last ivar are out of its reach.
@interface Receipt : Model {
	double total;
	char paid;
}
@end
@implementation Receipt
@end

@interface Badge : UIView {
	char a;
	double b;
	char c;
}
@end
@implementation Badge
@end

int main(void)
{
	return 0;
}
