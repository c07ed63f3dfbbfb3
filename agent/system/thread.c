#include "agent/system/thread.h"

__thread struct thread this_thread __attribute__((tls_model("initial-exec")));
