// Two globals that have the form of a class and its metaclass, with heap text for their name.
#include "ready.h"

#import <Foundation/Foundation.h>
#include <string.h>

struct end {
	struct end *peer;
	void *error;
	char *token;
	long number, state, window;
	void *queue;
} client, server;

struct message {
	struct end *to;
	char text[56];
} * messages[3000];

int main(void)
{
	[NSObject new];
	char *token = strdup("OpenSesame");
	client = (struct end){&server, NULL, token, 1, 1, sizeof(struct message), NULL};
	server = (struct end){&client, NULL, token, 2, 2, sizeof(struct message), NULL};
	for (int i = 0; i < 3000; i++) {
		messages[i] = calloc(1, sizeof(struct message));
		messages[i]->to = &client;
		strcpy(messages[i]->text, token);
	}
	wait_to_be_read();
}
