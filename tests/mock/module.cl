/* test_spirv.c builds this from source and from SPIR-V, and expects the same of both. */
struct padded {
    char c;
    double d;
    short3 s[2];
};

struct __attribute__((packed)) tight {
    char c;
    int i;
};

#ifdef __SPIR__
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int value);
bool __attribute__((overloadable)) __spirv_SpecConstant(int id, bool value);
#define SPECIALIZED(id, value) __spirv_SpecConstant(id, value)
#else
#define SPECIALIZED(id, value) (value)
#endif

kernel void values(global double *out, char c, float3 v, long16 wide, struct padded p, struct tight t)
{
    *out = c + v.z + wide.sf + p.d + p.s[1].z + t.i;
}

kernel void objects(global float4 *out, constant int *in, local int *scratch, read_only image2d_t from,
                    write_only image1d_array_t to, sampler_t sampler)
{
    *scratch = *in;
    *out = read_imagef(from, sampler, (int2)*scratch);
    write_imagef(to, (int2)0, *out);
}

kernel __attribute__((reqd_work_group_size(4, 2, 1))) void groups(global int *out)
{
    local int some[100];
    local int one;
    some[get_local_id(0)] = one = *out;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = some[1] + one;
}

kernel void special(global int *out)
{
    *out = SPECIALIZED(8, (bool)true) ? SPECIALIZED(7, 5) : -1;
}
