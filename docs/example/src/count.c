#include <ctype.h>

#include "tally.h"

static size_t read_block(FILE *file, char *block) {
  size_t size = fread(block, 1, 512, file);
  /* A short read is the end of the file or an error. */
  /* Only the second is worth a word. */
  if (ferror(file)) {
    log_warn("cannot read a file");
  }
  return size;
}

struct totals count_file(FILE *file) {
  struct totals totals = {0, 0};
  char block[4096];
  int in_word = 0;
  size_t size;

  while ((size = read_block(file, block)) > 0) {
    for (size_t i = 0; i < size; i++) {
      int is_space = isspace((unsigned char)block[i]);
      totals.lines += block[i] == '\n';
      totals.words += in_word && is_space;
      in_word = !is_space;
    }
  }
  return totals;
}
