# find_package(cltap) gives:
#   cltap::test     the test kit and the OpenCL loader; a program that links it has the mock for its one driver
#   cltap::headers  the headers alone, for a library of stubs
#   cltap::cltap    the command, for add_test()
if(TARGET cltap::test)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

# The real path, since /lib is a link on many systems and has no /include beside it.
get_filename_component(_cltap_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_cltap_prefix "${_cltap_prefix}/../../.." ABSOLUTE)

add_library(cltap::headers INTERFACE IMPORTED)
set_target_properties(cltap::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_cltap_prefix}/include")

# The library acts by being loaded, so it must stay even in a program that calls none of its functions.
add_library(cltap::test SHARED IMPORTED)
set_target_properties(cltap::test PROPERTIES
  IMPORTED_LOCATION "${_cltap_prefix}/lib/libcltap-test.so"
  IMPORTED_SONAME libcltap-test.so
  INTERFACE_LINK_LIBRARIES "cltap::headers;OpenCL::OpenCL"
  INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:cltap::test>,--pop-state")

add_executable(cltap::cltap IMPORTED)
set_target_properties(cltap::cltap PROPERTIES IMPORTED_LOCATION "${_cltap_prefix}/bin/cltap")

unset(_cltap_prefix)
