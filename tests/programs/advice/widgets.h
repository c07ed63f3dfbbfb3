// The declarations that the tests reorder, in a copy.
#pragma once

struct Entry {
	bool used;
	double score;
	bool pinned;
	long stamp;
	short rank;
};

struct Label : virtual Named {
	char align;
	long text;
	char wrap;
	long font;
	char style;
};

struct Button : Widget {
	double width;
	char state;
	double height;
	short border;
	void *action;
};
