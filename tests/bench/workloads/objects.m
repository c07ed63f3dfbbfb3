// Turns rows.json into model objects, as an application would.
#import <Foundation/Foundation.h>

@interface Row : NSObject {
	BOOL active;
	NSString *name;
	int rank;
	NSNumber *score;
	char grade;
	NSArray *tags;
}
- (id)initWithFields:(NSDictionary *)fields;
@end

@implementation Row
- (id)initWithFields:(NSDictionary *)fields
{
	if ((self = [super init])) {
		name = [[[fields objectForKey:@"name"] uppercaseString] retain];
		score = [[NSNumber alloc] initWithInt:[[fields objectForKey:@"id"] intValue] * 7];
		tags = [[fields objectForKey:@"tags"] copy];
	}
	return self;
}

- (void)dealloc
{
	[name release];
	[score release];
	[tags release];
	[super dealloc];
}
@end

int main(void)
{
	NSAutoreleasePool *pool = [NSAutoreleasePool new];
	NSData *text = [NSData dataWithContentsOfFile:@"rows.json"];
	NSMutableArray *rows = [NSMutableArray array];

	for (NSDictionary *fields in [NSJSONSerialization JSONObjectWithData:text
	                                                             options:0
	                                                               error:NULL])
		[rows addObject:[[[Row alloc] initWithFields:fields] autorelease]];
	printf("%lu\n", (unsigned long)[rows count]);
	[pool release];
	return 0;
}
