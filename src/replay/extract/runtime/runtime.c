/* The top of a reproducer. The build embeds this file; it is no part of cltap's own code.
 *
 * Blank lines divide it into paragraphs. This one is dropped, and the next is always copied. Each of the others defines
 * one name, uses only those above it, and is copied if the reproducer needs it. So no variable, parameter or member may
 * have a paragraph's name. */
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    bool is_set;
    uint64_t ulps;
    double relative, absolute;
} tolerance = {false, 0, 0, 0};

static cl_int status;

static unsigned long result_count, unwritten_bytes;

static const char *wanted_platform, *wanted_device;

/* Skips the driver's exit handlers, which may wait for commands that never end. */
static _Noreturn void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stdout);
    vprintf(format, arguments); /* NOLINT(clang-diagnostic-format-nonliteral) */
    va_end(arguments);
    puts("");
    fflush(stdout);
    _Exit(1);
}

static void expect_status(cl_int expected, cl_int found, const char *call, int line)
{
    if (found != expected)
        fail("line %d: %s gave the status %d, expected %d", line, call, found, expected);
}

#define CHECK(call) expect_status(CL_SUCCESS, call, #call, __LINE__)

#define CREATE(assignment) ((assignment), expect_status(CL_SUCCESS, status, #assignment, __LINE__))

#define EXPECT(expected, call) expect_status(expected, call, #call, __LINE__)

#define REQUIRE(condition) ((condition) ? (void)0 : fail("line %d: not true: %s", __LINE__, #condition))

static void *zeros(size_t size)
{
    void *memory = calloc(1, size);
    REQUIRE(memory != NULL);
    return memory;
}

static void print_build_logs(cl_program program)
{
    cl_device_id devices[64];
    size_t size = 0;
    if (!program || clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS)
        return;
    for (size_t i = 0, log_size = 0; i < size / sizeof *devices; i++) {
        clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_LOG, 0, NULL, &log_size);
        char *text = zeros(log_size + 1);
        clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_LOG, log_size, text, NULL);
        puts(text);
        free(text);
    }
}

#define CHECK_BUILD(program)                                                                                           \
    (status ? print_build_logs(program) : (void)0, expect_status(CL_SUCCESS, status, "building " #program, __LINE__))

/* Whether the user means this one: by its number, from 0, or by a part of its name. */
static bool is_meant(const char *wanted, cl_uint number, const char *name)
{
    if (!wanted[strspn(wanted, "0123456789")] && strlen(wanted) <= 2)
        return strtoul(wanted, NULL, 10) == number;
    for (; *name; name++) {
        size_t i = 0;
        while (wanted[i] && tolower((unsigned char)wanted[i]) == tolower((unsigned char)name[i]))
            i++;
        if (!wanted[i])
            return true;
    }
    return false;
}

/* The user's choice, or else the recorded one, or else the first that has a device. */
static cl_platform_id find_platform(const char *recorded)
{
    cl_platform_id platforms[64];
    cl_uint count = 0;
    if (clGetPlatformIDs(64, platforms, &count) != CL_SUCCESS)
        fail("there is no OpenCL platform");
    cl_platform_id best = NULL;
    for (cl_uint i = 0, device_count = 0; i < count && i < 64; i++) {
        char name[1024] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &device_count) != CL_SUCCESS)
            continue;
        if (wanted_platform ? is_meant(wanted_platform, i, name) : strcmp(name, recorded) == 0)
            return platforms[i];
        best = best || wanted_platform ? best : platforms[i];
    }
    if (!best)
        fail("found no platform \"%s\" with a device", wanted_platform ? wanted_platform : recorded);
    return best;
}

static bool is_recorded_device = true;

/* The user's choice, or else the recorded one, or else one of its type, or else any; if possible, a new one. */
static cl_device_id find_device(cl_platform_id platform, const char *recorded, cl_device_type recorded_type)
{
    static cl_device_id taken[64];
    cl_device_id devices[64];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, devices, &count));
    char name[1024] = "", platform_name[1024] = "", version[1024] = "";
    int best = -1, best_score = -1;
    for (cl_uint i = 0; i < count && i < 64; i++) {
        cl_device_type device_type = 0;
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof device_type, &device_type, NULL);
        int score = 4 * (taken[i] != devices[i]) + 2 * !strcmp(name, recorded) + !!(device_type & recorded_type);
        if (score > best_score && (!wanted_device || is_meant(wanted_device, i, name)))
            best = (int)i, best_score = score;
    }
    if (best < 0)
        fail("found no device \"%s\"", wanted_device ? wanted_device : recorded);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    clGetDeviceInfo(devices[best], CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(devices[best], CL_DRIVER_VERSION, sizeof version, version, NULL);
    printf("Running on %s (%s, driver %s)\n", name, platform_name, version);
    is_recorded_device = is_recorded_device && strcmp(name, recorded) == 0;
    return taken[best] = devices[best];
}

#define LOOK_UP(platform, function)                                                                                    \
    REQUIRE((*(void **)&(function) = clGetExtensionFunctionAddressForPlatform(platform, #function)) != NULL)

/* Some functions got other parameters in a later revision of their extension. */
static cl_version revision_of(cl_platform_id platform, const char *extension)
{
    static cl_name_version list[1024];
    cl_device_id devices[64];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, devices, &count));
    for (size_t i = 0, size = 0; i < count && i < 64; i++) {
        clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, &size);
        for (size_t j = 0; j < size / sizeof *list && j < 1024; j++)
            if (strcmp(list[j].name, extension) == 0)
                return list[j].version;
    }
    return 0;
}

/* Zeros that start so many bytes into a page, as drivers care about alignment. */
static char *host_memory(size_t size, size_t in_page)
{
    char *start = zeros(size + 8192 + sizeof start);
    char *memory = start + sizeof start;
    memory += (in_page - (uintptr_t)memory) % 4096;
    memcpy(memory - sizeof start, &start, sizeof start);
    return memory;
}

static void free_host_memory(char *memory)
{
    char *start = NULL;
    memcpy(&start, memory - sizeof start, sizeof start);
    free(start);
}

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot open %s", path);
    return file;
}

/* With a NUL at its end. Valid until the program ends. */
static void *read_file(const char *path)
{
    FILE *file = open_file(path);
    REQUIRE(fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    char *content = zeros(size + 1);
    REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fread(content, 1, size, file) == size);
    fclose(file);
    return content;
}

/* Rows of memory. A data file holds them without the gaps. */
struct area {
    char *start;
    size_t row_bytes, rows, slices, row_pitch, slice_pitch;
};

static struct area linear(char *start, size_t size)
{
    return (struct area){start, size, 1, 1, size, size};
}

static struct area pitched(char *start, size_t row_bytes, size_t rows, size_t slices, size_t row_pitch,
                           size_t slice_pitch)
{
    return (struct area){start, row_bytes, rows, slices, row_pitch, slice_pitch};
}

/* Some bytes of a data file, and where they belong. */
struct piece {
    size_t offset, size;
    char *place;
    char data[1 << 16];
};

static void (*fix_pointers)(struct piece *part, bool is_result);

static bool next_piece(struct piece *part, struct area where, FILE *file, bool is_result)
{
    part->offset += part->size;
    size_t row = part->offset / where.row_bytes, column = part->offset % where.row_bytes;
    if (row == where.rows * where.slices)
        return false;
    part->place = where.start + row / where.rows * where.slice_pitch + row % where.rows * where.row_pitch + column;
    size_t room = sizeof part->data - (fix_pointers ? (uintptr_t)part->place % 8 : 0);
    part->size = where.row_bytes - column < room ? where.row_bytes - column : room;
    REQUIRE(fread(part->data, 1, part->size, file) == part->size);
    if (fix_pointers)
        fix_pointers(part, is_result);
    return true;
}

/* The newest comes first. */
static struct allocation {
    uint64_t then, now, size;
    struct allocation *older;
} * allocations;

/* Any aligned word that points into an allocation is taken for a pointer. A result may hold stale ones, so there the
 * word that was found decides what was meant. */
static void relocate(struct piece *part, bool is_result)
{
    for (size_t i = -(uintptr_t)part->place % 8; i + 8 <= part->size; i += 8) {
        uint64_t word = 0, found = 0;
        memcpy(&word, part->data + i, 8);
        memcpy(&found, part->place + i, is_result ? 8 : 0);
        bool is_moved = false;
        for (const struct allocation *each = allocations; each && word; each = each->older) {
            uint64_t offset = word - each->then, moved = each->now + offset;
            /* The end of one allocation can be the start of another. */
            if (offset > each->size || (is_result && moved != found) || (is_moved && offset > 0))
                continue;
            memcpy(part->data + i, &moved, 8);
            is_moved = true;
            if (offset < each->size)
                break;
        }
    }
}

/* The data files hold pointers from a run in which this allocation had another address. */
static void was_at(const char *now, uint64_t then, size_t size)
{
    struct allocation *added = zeros(sizeof *added);
    *added = (struct allocation){then, (uintptr_t)now, size, allocations};
    allocations = added;
    fix_pointers = relocate;
}

static void load(struct area where, const char *path)
{
    FILE *file = open_file(path);
    for (struct piece part = {0}; next_piece(&part, where, file, false);)
        memcpy(part.place, part.data, part.size);
    fclose(file);
}

/* What new memory is filled with, so that bytes that nobody wrote are known. */
#define PATTERN '\xa5'

struct element {
    const char *name;
    size_t size;
    char kind;      /* 's'igned, 'u'nsigned, 'r'eal, or 'b'ytes of an unknown type */
    double range;   /* of a normalized channel, or 0 */
    bool is_padded; /* vectors of three, after each of which anything may stand */
};

static uint64_t bits_at(const char *at, struct element type)
{
    uint64_t bits = 0;
    memcpy(&bits, at, type.size);
    uint64_t sign = UINT64_C(1) << (8 * type.size - 1);
    return type.kind == 's' ? (bits ^ sign) - sign : bits;
}

static double value_at(const char *at, struct element type)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {bits_at(at, type)};
    if (type.kind != 'r')
        return type.kind == 's' ? (double)(int64_t)number.bits : (double)number.bits;
    if (type.size > 2)
        return type.size == 8 ? number.twice : number.single;
    bool is_finite = (number.bits & 0x7c00) != 0x7c00;
    number.bits = (number.bits & 0x8000) << 16 | (number.bits & 0x7fff) << 13 | (is_finite ? 0 : 0x7f800000);
    return number.single * 0x1p112;
}

/* Neighbouring values have neighbouring ranks. */
static uint64_t rank_at(const char *at, struct element type)
{
    uint64_t bits = bits_at(at, type), sign = UINT64_C(1) << (8 * type.size - 1);
    if (type.kind == 'r')
        return bits & sign ? sign - (bits ^ sign) : sign + bits;
    return type.kind == 's' ? bits + sign : bits;
}

static bool is_close(const char *expected, const char *found, struct element type)
{
    double a = value_at(expected, type), b = value_at(found, type);
    if (a - a != 0 || b - b != 0) /* NOLINT(misc-redundant-expression): an infinity or a NaN */
        return a == b || (a != a && b != b);
    uint64_t from = rank_at(expected, type), to = rank_at(found, type);
    double error = (a > b ? a - b : b - a) / (type.range ? type.range : 1);
    double larger = (a > b) == (a > -b) ? a : b, scale = larger < 0 ? -larger : larger;
    return (from > to ? from - to : to - from) <= tolerance.ulps || error <= tolerance.absolute ||
           error <= tolerance.relative * (type.range ? 1 : scale);
}

static void print_value(const char *at, struct element type)
{
    unsigned long long bits = bits_at(at, type);
    if (type.kind == 'r')
        printf("%.*g (0x%llx)", type.size == 8 ? 17 : 9, value_at(at, type), bits);
    else if (type.kind == 's')
        printf("%lld", (long long)bits);
    else
        printf(type.kind == 'u' ? "%llu" : "0x%02llx", bits);
}

/* Fewer than four bytes of the pattern in a row may be chance, unless there are no others. */
static bool holds_pattern(const struct piece *part, size_t at, size_t size)
{
    size_t low = at, high = at;
    while (high < part->size && high < at + 8 && part->place[high] == PATTERN)
        high++;
    while (low > 0 && at - low < 4 && part->place[low - 1] == PATTERN)
        low--;
    return high >= at + size && (high - low >= 4 || high - low == part->size);
}

static bool is_right(const struct piece *part, size_t at, struct element type, bool has_pattern)
{
    if (memcmp(part->data + at, part->place + at, type.size) == 0 ||
        (type.is_padded && (part->offset + at) / type.size % 4 == 3))
        return true;
    if (!has_pattern || !holds_pattern(part, at, type.size))
        return tolerance.is_set && (type.kind == 'r' || type.range) &&
               is_close(part->data + at, part->place + at, type);
    unwritten_bytes += type.size;
    return true;
}

static void compare(const char *name, struct area where, struct element type, const char *path, bool has_pattern,
                    int line)
{
    FILE *file = open_file(path);
    size_t wrong = 0;
    for (struct piece part = {0}; next_piece(&part, where, file, true);) {
        if (memcmp(part.data, part.place, part.size) == 0)
            continue;
        for (size_t i = 0; i < part.size; i += type.size) {
            if (is_right(&part, i, type, has_pattern) || wrong++ > 0)
                continue;
            size_t offset = part.offset + i;
            printf("First difference at offset %zu (%s %zu): expected ", offset, type.name, offset / type.size);
            print_value(part.data + i, type);
            printf(", found ");
            print_value(part.place + i, type);
            puts("");
        }
    }
    fclose(file);
    if (wrong > 0 && has_pattern)
        puts("If a kernel reads memory that nothing has written, its results differ too.");
    if (wrong > 0)
        fail("line %d: %s differs from %s in %zu of %zu %ss", line, name, path, wrong,
             where.row_bytes * where.rows * where.slices / type.size, type.name);
    result_count++;
}

#define COMPARE(name, where, type, path) compare(name, where, type, path, false, __LINE__)

/* Passes over bytes that still hold the pattern. */
#define COMPARE_WRITTEN(name, where, type, path) compare(name, where, type, path, true, __LINE__)

/* Takes the host's writes to fine-grained memory from a file: each word that the device has left as it was `seen`. */
static void merge(struct area where, char *seen, size_t word, const char *path)
{
    FILE *file = open_file(path);
    for (struct piece part = {0}; next_piece(&part, where, file, false);) {
        char *old = seen + (part.place - where.start);
        for (size_t i = 0; i < part.size; i += word) {
            size_t size = part.size - i < word ? part.size - i : word;
            bool is_agreed = memcmp(part.place + i, part.data + i, size) == 0;
            if (!is_agreed && memcmp(part.place + i, old + i, size) != 0)
                continue;
            memcpy(old + i, part.data + i, size);
            memcpy(part.place + i, part.data + i, is_agreed ? 0 : size);
        }
    }
    fclose(file);
}

/* For commands that the recorded program did not have. */
static cl_command_queue own_queue(cl_context context)
{
    static cl_context owner;
    static cl_command_queue queue;
    if (context == owner)
        return queue;
    if (queue)
        CHECK(clReleaseCommandQueue(queue));
    cl_device_id devices[64];
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    CREATE(queue = clCreateCommandQueue(context, devices[0], 0, &status));
    owner = context;
    return queue;
}

static void fill_buffer(cl_context context, cl_mem buffer, size_t size)
{
    CHECK(clEnqueueFillBuffer(own_queue(context), buffer, &(char){PATTERN}, 1, 0, size, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
}

static void fill_image(cl_context context, cl_mem image, size_t pixel_bytes, size_t width, size_t height, size_t depth)
{
    cl_mem buffer = NULL;
    size_t size = pixel_bytes * width * height * depth;
    CREATE(buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status));
    fill_buffer(context, buffer, size);
    CHECK(clEnqueueCopyBufferToImage(own_queue(context), buffer, image, 0, (size_t[]){0, 0, 0},
                                     (size_t[]){width, height, depth}, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
    CHECK(clReleaseMemObject(buffer));
}

static void fill_svm(cl_context context, char *svm, size_t size)
{
    CHECK(clEnqueueSVMMemFill(own_queue(context), svm, &(char){PATTERN}, 1, size, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
}

static char *mapped;

static struct area map_buffer(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    CREATE(mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL, &status));
    return linear(mapped, size);
}

static struct area map_image(cl_command_queue queue, cl_mem image, cl_map_flags flags, size_t pixel_bytes, size_t width,
                             size_t height, size_t depth)
{
    cl_mem_object_type type = 0;
    size_t row_pitch = 0, slice_pitch = 0;
    CHECK(clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL));
    CREATE(mapped =
               clEnqueueMapImage(queue, image, CL_TRUE, flags, (size_t[]){0, 0, 0}, (size_t[]){width, height, depth},
                                 &row_pitch, &slice_pitch, 0, NULL, NULL, &status));
    row_pitch = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice_pitch : row_pitch;
    return pitched(mapped, pixel_bytes * width, height, depth, row_pitch, slice_pitch);
}

static void unmap(cl_command_queue queue, cl_mem memory)
{
    CHECK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static struct area map_svm(cl_command_queue queue, char *svm, cl_map_flags flags, size_t size)
{
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, flags, svm, size, 0, NULL, NULL));
    return linear(svm, size);
}

static void unmap_svm(cl_command_queue queue, char *svm)
{
    CHECK(clEnqueueSVMUnmap(queue, svm, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

/* Goes to the folder of a file, if this source is there. */
static bool enter_folder_of(const char *file)
{
    const char *slash = strrchr(file, '/');
    int length = slash ? (int)(slash + 1 - file) : 0;
    char path[4096];
    snprintf(path, sizeof path, "%.*sreproducer.c", length, file);
    if (access(path, F_OK) != 0)
        return false;
    snprintf(path, sizeof path, "%.*s.", length, file);
    return chdir(path) == 0;
}

static void set_up(int argc, char **argv)
{
    if (argc > 3 || (argc > 1 && *argv[1] == '-')) {
        printf("usage: %s [PLATFORM [DEVICE]]\nEach is a part of a name, or a number from 0.\n", argv[0]);
        exit(2);
    }
    wanted_platform = argc > 1 ? argv[1] : NULL;
    wanted_device = argc > 2 ? argv[2] : NULL;
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    /* The loader's settings may be relative paths. */
    clGetPlatformIDs(0, NULL, &(cl_uint){0});
    if (!enter_folder_of(argv[0]) && !enter_folder_of(__FILE__) && !enter_folder_of(""))
        fail("run this program in the folder of its source, or put it there");
}

static int report(void)
{
    printf("PASSED: every status and %lu result%s as expected\n", result_count, result_count == 1 ? "" : "s");
    if (unwritten_bytes > 0)
        printf("%lu bytes were never written, and did not count\n", unwritten_bytes);
    return 0;
}
