// Arrays with too much capacity, and equal data, unless it is built with -DFIXED. The dictionaries
// are as Foundation likes them.
#import <Foundation/Foundation.h>

#ifdef FIXED
static const BOOL fixed = YES;
#else
static const BOOL fixed = NO;
#endif

static id kept[2][5000];

static void fill_arrays(void)
{
	for (int i = 0; i < 5000; i++) {
		NSMutableArray *array = [[NSMutableArray alloc] initWithCapacity:fixed ? 3 : 100];
		for (int k = 0; k < 3; k++)
			[array addObject:kept[0][i - 1 + !i] ?: array];
		kept[0][i] = array;
	}
}

static void fill_dictionaries(void)
{
	for (long i = 0; i < 5000; i++) {
		kept[0][i] = [NSMutableDictionary new];
		for (long k = 0; k < 4; k++) {
			NSNumber *number = [[NSNumber alloc] initWithLong:(4 * i + k) << 20];
			[kept[0][i] setObject:number forKey:number];
		}
	}
}

static void copy_data(void)
{
	unsigned char bytes[2000];
	for (int i = 0; i < 5000; i++) {
		srand(i % 10);
		for (size_t k = 0; k < sizeof(bytes); k++)
			bytes[k] = (unsigned char)rand(); // NOLINT: any bytes will do
		kept[1][i] = fixed && i >= 10
		                     ? kept[1][i % 10]
		                     : [[NSData alloc] initWithBytes:bytes length:sizeof(bytes)];
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "arrays") == 0)
		fill_arrays();
	else if (argc > 1 && strcmp(argv[1], "dictionaries") == 0)
		fill_dictionaries();
	else
		copy_data();
	return 0;
}
