/* The library that every program of the desktop loads before the C library, through LD_PRELOAD.
 * It replaces the few functions whose results would differ between a desktop, its replay and its fork,
 * and one through which it adds to the accessibility tree. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

/* The function that this library replaces. */
#define ORIGINAL(name) \
  ({ \
    static __typeof__(name) *original; \
    original ? original : (original = dlsym(RTLD_NEXT, #name)); \
  })

#define SECOND INT64_C(1000000000)

/* The file that guest/tables.py writes, and describes. Times are in nanoseconds. */
struct tables {
  int64_t devices[8];
  int64_t tick_count;
  struct tick {
    int64_t real, shown;
  } ticks[];
};

/* NULL until the library has been initialised, and in a program that cannot read the file. */
extern const volatile struct tables *tables __attribute__((visibility("hidden")));

/* The machine's own time. */
int64_t real_now(void) __attribute__((visibility("hidden")));

/* What the desktop's clock shows at that time, which must be since the last tick. */
int64_t shown_at(int64_t real) __attribute__((visibility("hidden")));
