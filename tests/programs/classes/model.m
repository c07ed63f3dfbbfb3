#include "root.h"

@implementation Model {
	void *store;
	char state;
}
@end
