// Preloaded into a GNUstep program, this turns on the library's own allocation statistics. At exit
// it writes them to the file "statistics": a class, its objects ever made and those still live.
#import <Foundation/Foundation.h>
#include <unistd.h>

static __attribute__((constructor)) void start(void)
{
	GSDebugAllocationActive(YES);
}

static __attribute__((destructor)) void finish(void)
{
	FILE *out = fopen("statistics", "w");
	for (Class *each = GSDebugAllocationClassList(); *each; each++)
		fprintf(out, "%s %d %d\n", class_getName(*each), GSDebugAllocationTotal(*each),
		        GSDebugAllocationCount(*each));
	fclose(out);
	// GNUstep's own clean-up would free objects after they were reported live.
	_exit(0);
}
