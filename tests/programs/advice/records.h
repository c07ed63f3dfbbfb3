// The declarations that the tests reorder, in a copy.
#pragma once

struct rec {
	char kind;
	double weight;
	short port;
	struct rec *next;
	char flag;
	long key;
	int count;
};

struct point {
	char label;
	double x;
	char visible;
};

struct shape {
	char closed;
	struct point corners[3];
	unsigned color : 5;
	void (*draw)(const struct shape *);
	unsigned layer : 9;
	union {
		int radius;
		char name[6];
	} detail;
};

struct message {
	char type;
	long sent;
	char priority;
	long expires;
	char hops;
	int length;
	char text[];
};

struct __attribute__((aligned(32))) line {
	char state;
	long tag;
	char dirty;
	long owner;
	char way;
};

struct sample {
	char channel;
	float value;
	char valid;
};
