/* Stands in for Git Bash under wine. It says what it was asked to run; for "tick", it adds to a file for a minute. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
    if (count != 3 || strcmp(words[1], "-c") != 0) return 2;
    printf("ran %s\n", words[2]);
    for (int tick = 0; strcmp(words[2], "tick") == 0 && tick < 1200; tick++) {
        FILE *file = fopen("ticks", "a");
        fputc('.', file);
        fclose(file);
        Sleep(50);
    }
    return 0;
}
