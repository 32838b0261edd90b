CFLAGS = -std=c99 -Wall -Iinclude

tally: src/main.c src/count.c src/report.c
	$(CC) $(CFLAGS) -o $@ $^
