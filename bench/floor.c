/* The least that a crash-safe tracer can do for a call: two time stamps and a 48-byte record, appended to a
 * file mapping. Usage: floor SCRATCH_FILE. Prints nanoseconds a record. */
#include "bench/stopwatch.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHUNK = 1 << 20, CHUNKS = 100, WORDS = 6, PER_CHUNK = CHUNK / (WORDS * 8) };

static inline uint64_t stamp(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)stopwatch_ns();
#endif
}

int main(int argc, char **argv)
{
    int fd = argc > 1 ? open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
    if (fd < 0)
        return perror("floor"), 2;
    double begin = stopwatch_ns();
    for (off_t at = 0; at < (off_t)CHUNKS * CHUNK; at += CHUNK) {
        if (posix_fallocate(fd, at, CHUNK))
            return 2;
        volatile uint64_t *chunk = mmap(NULL, CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, at);
        if (chunk == MAP_FAILED)
            return 2;
        for (volatile uint64_t *record = chunk; record < chunk + (size_t)PER_CHUNK * WORDS; record += WORDS) {
            record[0] = stamp();
            record[1] = record[2] = record[3] = record[4] = (uint64_t)at;
            record[5] = stamp();
        }
        munmap((void *)chunk, CHUNK);
    }
    double elapsed = stopwatch_ns() - begin;
    unlink(argv[1]);
    printf("%.1f\n", elapsed / (CHUNKS * PER_CHUNK));
    return 0;
}
