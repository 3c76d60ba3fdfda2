// A hosted C program on newlib, whose rdimon start-up code and system calls use semihosting. Run it with --host-dir.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "armv7m.h"

void _start(void);

void Reset_Handler(void) {
    enable_fpu();
    _start();
}

// Newlib asks the host for a stack; this one serves until then.
__attribute__((section(".vectors"))) void (*const vectors[])(void) = {(void (*)(void))0x20400000, Reset_Handler};

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void goodbye(void) { puts("atexit runs"); }

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    atexit(goodbye);

    enum { N = 1000 };
    int *numbers = malloc(N * sizeof *numbers);
    for (int i = 0; i < N; i++) numbers[i] = rand() % 10000;
    qsort(numbers, N, sizeof *numbers, by_value);
    printf("median %d, its root %.6f\n", numbers[N / 2], sqrt(numbers[N / 2]));

    FILE *f = fopen("numbers.bin", "w+b");
    if (!f) {
        perror("numbers.bin");
        return 1;
    }
    fwrite(numbers, sizeof *numbers, N, f);
    fseek(f, -(long)sizeof *numbers, SEEK_END);
    int last = 0;
    fread(&last, sizeof last, 1, f);
    printf("the file has %ld bytes and ends with %d\n", ftell(f), last);
    fclose(f);
    printf("remove gives %d\n", remove("numbers.bin"));
    if (!fopen("numbers.bin", "r")) fprintf(stderr, "numbers.bin: %s\n", strerror(errno));
    return 3;
}
