# Defines ffi_gen_add_sdk(). Load it with include(), or with
#   find_package(ffi-gen CONFIG REQUIRED PATHS node_modules/@ffi-gen/cli)

if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "ffi-gen needs CMake 3.20 or newer")
endif()

# The function keeps the policies under which it is defined, whatever the project asks for.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# ffi_gen_add_sdk(<name> TARGET <library> OUT <folder> [NO_CHECKSUMS]
#                 [SOURCES <file>...] [PACKAGE <npm name>] [CONFIG <file>] [ARGS <flag>...])
#
# Adds the target <name>, part of `all`, which keeps the SDK of a shared library up to date.
function(ffi_gen_add_sdk name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_CHECKSUMS" "TARGET;OUT;PACKAGE;CONFIG" "SOURCES;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ffi_gen_add_sdk: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET "${arg_TARGET}" OR NOT DEFINED arg_OUT)
    message(FATAL_ERROR "ffi_gen_add_sdk: give TARGET, a library that is already added, and OUT")
  endif()
  find_program(FFI_GEN_NODE NAMES node nodejs REQUIRED DOC "The Node that runs ffi-gen")

  set(source_folder "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT arg_SOURCES)
    get_target_property(arg_SOURCES ${arg_TARGET} SOURCES)
    get_target_property(source_folder ${arg_TARGET} SOURCE_DIR)
    if(arg_SOURCES MATCHES "\\$<")
      message(WARNING "ffi_gen_add_sdk: sources that ${arg_TARGET} gets from generator expressions, "
                      "such as TARGET_OBJECTS, are not read. List all that bind under SOURCES.")
    endif()
    list(FILTER arg_SOURCES INCLUDE REGEX "\\.(c|cc|cpp|cxx|c\\+\\+|cu)$")
  endif()
  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_folder}" NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  cmake_path(ABSOLUTE_PATH arg_OUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

  # The compilation database gives each source's flags exactly as the compiler gets them.
  set_target_properties(${arg_TARGET} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  set(all_commands "${CMAKE_BINARY_DIR}/compile_commands.json")
  set(own_commands "${CMAKE_CURRENT_BINARY_DIR}/${name}.commands.json")
  set(options --out "${arg_OUT}" --lib "$<TARGET_FILE:${arg_TARGET}>" -p "${own_commands}")
  set(entry "${arg_OUT}/index.ts")
  if(DEFINED arg_PACKAGE)
    list(APPEND options --package "${arg_PACKAGE}")
    set(entry "${arg_OUT}/package.json")
  endif()
  if(DEFINED arg_CONFIG)
    cmake_path(ABSOLUTE_PATH arg_CONFIG NORMALIZE)
    list(APPEND options --config "${arg_CONFIG}")
  else()
    list(APPEND options --no-config)
  endif()

  cmake_path(SET command NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../bin/ffi-gen.js")
  set(copy_commands "${FFI_GEN_NODE}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/target-commands.mjs"
                    "${all_commands}" ${arg_TARGET} "${own_commands}" "$<CONFIG>")
  set(generate "${FFI_GEN_NODE}" "${command}" generate ${sources} ${options})

  # The checksums are written just before each link, when generated headers exist and the objects
  # are current. The compiler that drives the link compiles their source.
  get_target_property(type ${arg_TARGET} TYPE)
  get_target_property(target_folder ${arg_TARGET} BINARY_DIR)
  get_target_property(has_checksums ${arg_TARGET} FFI_GEN_CHECKSUMS)
  if(arg_NO_CHECKSUMS OR has_checksums OR NOT type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    # Nothing to record.
  elseif(NOT target_folder STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(WARNING "ffi_gen_add_sdk: ${arg_TARGET} gets no interface checksums, because it is "
                    "added in another directory. Call ffi_gen_add_sdk there, or pass NO_CHECKSUMS.")
  else()
    set(checksums "${CMAKE_CURRENT_BINARY_DIR}/${name}.checksums.cc")
    set_target_properties(${arg_TARGET} PROPERTIES FFI_GEN_CHECKSUMS ON)
    target_link_options(${arg_TARGET} PRIVATE "${checksums}")
    add_custom_command(
      TARGET ${arg_TARGET} PRE_LINK
      COMMAND ${copy_commands}
      COMMAND ${generate} --checksums "${checksums}" ${arg_ARGS}
      VERBATIM)
  endif()

  # Unchanged files keep their times, so a stamp tells the build tool that the step has run.
  # The entry is an output too, since Make would not miss a byproduct that is deleted.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${name}.stamp")
  add_custom_command(
    OUTPUT "${stamp}" "${entry}"
    COMMAND ${copy_commands}
    COMMAND ${generate} --depfile "${stamp}.d" --depfile-target "${stamp}" ${arg_ARGS}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${sources} "${all_commands}" "${command}"
    DEPFILE "${stamp}.d"
    COMMENT "Generating the TypeScript SDK of ${arg_TARGET}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${stamp}")
  add_dependencies(${name} ${arg_TARGET})
endfunction()

cmake_policy(POP)
