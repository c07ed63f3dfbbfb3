// The declarations that the tests replace with the printed ones.
#pragma once

struct Entry {
	bool used;
	double score;
	bool pinned;
	long stamp;
	short rank;
};

struct Button : Widget {
	double width;
	char state;
	double height;
	short border;
	void *action;
};
