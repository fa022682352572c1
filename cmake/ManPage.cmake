# Fills a man page's @HELP@ with what the program prints, so that the two cannot differ.
#   cmake -DPROGRAM=... -DTEMPLATE=... -DPAGE=... [-DCOMMANDS=a,b] -P ManPage.cmake

execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE HELP COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "," ";" COMMANDS "${COMMANDS}")
foreach(command IN LISTS COMMANDS)
  execute_process(COMMAND ${PROGRAM} ${command} --help OUTPUT_VARIABLE more
                  COMMAND_ERROR_IS_FATAL ANY)
  string(APPEND HELP "${more}")
endforeach()

cmake_path(GET PROGRAM FILENAME name)
string(REPLACE "${PROGRAM}" "${name}" HELP "${HELP}")
string(REPLACE "\\" "\\e" HELP "${HELP}")
string(REPLACE "-" "\\-" HELP "${HELP}")
configure_file(${TEMPLATE} ${PAGE} @ONLY)
