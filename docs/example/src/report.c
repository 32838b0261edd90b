#include "tally.h"

void print_totals(const char *name, struct totals totals) {
  if (totals.words == 0) {
    log_warn("a file has no words");
  }

  /* One line for each file. */
  printf("%s: %ld lines, %ld words\n", name, totals.lines, totals.words);
}
