#include "tally.h"

int main(int argc, char **argv) {
  if (argc < 2) {
    log_warn("name a file to count");
    return 2;
  }
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "r");
    if (!file) {
      log_warn("cannot open a file");
      return 1;
    }
    print_totals(argv[i], count_file(file));
    fclose(file);
  }
  return 0;
}
