# gasket_layer(NAME USES layers... PUBLIC libraries... PRIVATE libraries...)
#
# Makes the library gasket::NAME from the sources in the calling folder. Each layer gets an include
# folder of its own that holds only <gasket/NAME/...>, so including a layer that is not in USES
# fails to compile.
function(gasket_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PUBLIC;PRIVATE")
  set(target gasket_${name})
  set(include_dir ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_dir}/gasket)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_dir}/gasket/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  add_library(gasket::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)

  list(TRANSFORM layer_USES PREPEND gasket_)
  target_link_libraries(${target} PUBLIC ${layer_USES} ${layer_PUBLIC} PRIVATE ${layer_PRIVATE})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_dir}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  gasket_compile_options(${target})
endfunction()

function(gasket_compile_options target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition
    $<$<BOOL:${GASKET_WERROR}>:-Werror>
    $<$<BOOL:${GASKET_NATIVE}>:-march=native>)
endfunction()
