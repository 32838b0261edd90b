# Replaces a `patch -p1` loop. Needs CMake 3.19 or newer. Copy this file into your project, then:
#
#   include(cmake/patchq.cmake)
#   patchq_vendor(zlib)
#   add_subdirectory("${zlib_SOURCE_DIR}" zlib)
#
# patchq_status(NAME) reads the manifest and the patches, needs no tree, and sets:
#
#   NAME_SOURCE_DIR   the tree's folder
#   NAME_UPSTREAM     the repository, archive or package
#   NAME_PIN          the commit id, or the archive's sha256
#   NAME_CACHE_KEY    the git tree id of the pin plus the queue, which changes exactly when the patched sources do
#
# patchq_vendor(NAME) does that and makes the tree. Both have CMake configure again when the manifest or a patch changes.
#
#   patchq_vendor(NAME [INTO DIR] [VARIANTS A B ...])
#
# With INTO, plain files are written to that build folder, and NAME_SOURCE_DIR names it. VARIANTS adds the patches of
# those variants.
#
# Set PATCHQ_COMMAND to run patchq some other way, as in "npx;patchq".

include_guard(GLOBAL)
cmake_policy(VERSION 3.19)

if(NOT PATCHQ_COMMAND)
  find_program(PATCHQ_COMMAND NAMES patchq patchq.cmd REQUIRED)
endif()

macro(patchq_vendor name)
  cmake_parse_arguments(_patchq "" "INTO" "VARIANTS" ${ARGN})
  list(TRANSFORM _patchq_VARIANTS PREPEND "--variant=")
  if(_patchq_INTO)
    get_filename_component(_patchq_INTO "${_patchq_INTO}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    _patchq_run(_patchq_report apply "${name}" --into "${_patchq_INTO}" ${_patchq_VARIANTS})
  else()
    # With --keep-edits, work in the tree can be built before it is added to a patch.
    _patchq_run(_patchq_report apply "${name}" --keep-edits ${_patchq_VARIANTS})
  endif()
  patchq_status("${name}" ${_patchq_VARIANTS})
  if(_patchq_INTO)
    set(${name}_SOURCE_DIR "${_patchq_INTO}")
  endif()
endmacro()

function(patchq_status name)
  _patchq_run(status status "${name}" --json ${ARGN})
  string(JSON root GET "${status}" root)
  string(JSON tree GET "${status}" trees 0)
  string(JSON path GET "${tree}" path)
  string(JSON pin GET "${tree}" pin)
  foreach(kind package archive repo)
    string(JSON upstream ERROR_VARIABLE is_other_kind GET "${tree}" ${kind})
    if(NOT is_other_kind)
      break()
    endif()
  endforeach()
  string(JSON key ERROR_VARIABLE has_no_key GET "${tree}" treeId)
  if(has_no_key)
    string(JSON cause GET "${tree}" warnings 0 message)
    message(FATAL_ERROR "${name}: ${cause}\nSee: patchq check ${name}")
  endif()

  _patchq_watch("${root}" "${tree}" manifest)
  _patchq_watch("${root}" "${tree}" basePath)
  _patchq_watch("${root}" "${tree}" seriesPath)
  string(JSON count LENGTH "${tree}" patches)
  foreach(index RANGE ${count})
    _patchq_watch("${root}" "${tree}" patches ${index} path)
  endforeach()

  file(TO_CMAKE_PATH "${root}" root)
  set(${name}_SOURCE_DIR "${root}/${path}" PARENT_SCOPE)
  set(${name}_UPSTREAM "${upstream}" PARENT_SCOPE)
  set(${name}_PIN "${pin}" PARENT_SCOPE)
  set(${name}_CACHE_KEY "${key}" PARENT_SCOPE)
endfunction()

# Errors and warnings go straight to the terminal. A report of failed hunks is on standard output, so it is passed on.
function(_patchq_run result)
  execute_process(
    COMMAND ${PATCHQ_COMMAND} -C "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN}
    RESULT_VARIABLE code
    OUTPUT_VARIABLE output
    ENCODING UTF-8)
  if(NOT code EQUAL 0)
    message(NOTICE "${output}")
    list(JOIN ARGN " " words)
    message(FATAL_ERROR "patchq ${words} failed: ${code}")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# Watches the file that a field names, if the field is there: a patch that is read through `from` has no path.
function(_patchq_watch root tree)
  string(JSON file ERROR_VARIABLE is_missing GET "${tree}" ${ARGN})
  if(NOT is_missing)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${file}")
  endif()
endfunction()
