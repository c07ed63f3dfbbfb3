// Methods whose blocks Foundation allocates, itself and through libxml2.
#import <Foundation/Foundation.h>

#include <malloc/malloc.h>

#define COUNT 1000

@interface Library : NSObject {
	long shelves, books;
}
@end
@implementation Library
- (void)fill
{
	for (int i = 0; i < COUNT; i++)
		[[NSMutableData alloc] initWithLength:1030];
}
- (void)parse
{
	for (int i = 0; i < COUNT; i++)
		[[NSXMLElement alloc] initWithName:@"book"];
}
- (void)allocate
{
	for (int i = 0; i < COUNT; i++)
		NSZoneMalloc(NULL, 25);
}
- (void)makeValues
{
	for (NSUInteger i = 0; i < COUNT; i++) {
		[[NSDate alloc] initWithTimeIntervalSinceReferenceDate:i];
		NSUInteger small[] = {1, i}, large[] = {i, 8192}, many[] = {1, 2, 3, 4, i};
		[[NSIndexPath alloc] initWithIndexes:small length:2];
		[[NSIndexPath alloc] initWithIndexes:large length:2];
		[[NSIndexPath alloc] initWithIndexes:many length:5];
	}
}
@end

int main(void)
{
	[NSAutoreleasePool new];
	Library *library = [Library new];
	[library fill];
	[library parse];
	[library allocate];
	[library makeValues];
	printf("%zu %zu %zu\n", malloc_size(library), malloc_size(@"constant"),
	       malloc_size(calloc(1, 30)));
	return 0;
}
