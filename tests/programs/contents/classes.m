// An ivar that is never set, one that is narrow, and equal strings in a third.
#import <Foundation/Foundation.h>

@interface Track : NSObject {
      @public
	NSString *genre;
	id delegate;
	id observer;
	long plays;
}
@end

@implementation Track
@end

NSMutableArray *tracks;

int main(void)
{
	tracks = [NSMutableArray new];
	for (int i = 0; i < 10000; i++) {
		Track *track = [Track new];
		track->genre =
		        [[NSString alloc] initWithFormat:@"a genre of music, number %d", i % 10];
		track->plays = i % 100;
		[tracks addObject:track];
	}
	return 0;
}
