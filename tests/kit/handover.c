/* One thread writes a buffer after many calls, and another reads it. Only the mock's lock keeps the two in order, as
 * far as ThreadSanitizer can tell. */
#include "scene.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static atomic_bool is_written;

static void *read_later(void *last)
{
    while (!atomic_load_explicit(&is_written, memory_order_relaxed))
        sched_yield();
    *(cl_float *)last = scene_read_last();
    return NULL;
}

int main(void)
{
    pthread_t reader;
    cl_float last = 0;
    scene_set_up(NULL);
    pthread_create(&reader, NULL, read_later, &last);
    for (int i = 0; i < 20000; i++)
        OK(scene_launch(1));
    cl_float numbers[SCENE_COUNT] = {[SCENE_COUNT - 1] = 5};
    OK(clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    atomic_store_explicit(&is_written, true, memory_order_relaxed);
    pthread_join(reader, NULL);
    return scene_tear_down(NULL) || last != 5;
}
