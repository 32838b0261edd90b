#include <stdio.h>

#define WARN(text) fprintf(stderr, "tally: %s\n", text)
#define log_warn WARN

struct totals {
  long lines;
  long words;
};

struct totals count_file(FILE *file);
void print_totals(const char *name, struct totals totals);
