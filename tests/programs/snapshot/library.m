// Objects of a class with padding, in a GNUstep array.
#include "ready.h"

#import <Foundation/Foundation.h>

@interface Book : NSObject {
      @public
	char shelf;
	NSString *title;
	char floor;
	double price;
	int year;
}
@end

@implementation Book
@end

NSMutableArray *books;

int main(void)
{
	books = [NSMutableArray new];
	for (int i = 0; i < 20000; i++) {
		Book *book = [Book new];
		book->title =
		        [[NSString alloc] initWithFormat:@"The collected works, volume %d", i % 10];
		book->price = i + 0.5;
		[books addObject:book];
		[book release];
	}
	wait_to_be_read();
}
