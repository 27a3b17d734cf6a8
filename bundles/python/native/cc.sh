#!/usr/bin/env bash
# A C or C++ compiler for WebAssembly shared libraries, which build systems can call as they would call cc.
# toolchain.py installs it with these set: COMPILER (clang and its flags), SYSROOT and PYTHON_INCLUDE.
builtins=$SYSROOT/lib/wasm32-unknown-wasip1/libclang_rt.builtins.a
arguments=() output=program
for argument; do
  case $argument in
    -c | -E | -S | --version | -Wl,--version) output=other ;;
    -shared) [[ $output == other ]] || output=library ;;
    # These are the headers of the Python that runs the build.
    -I*/include/python3.14) continue ;;
    */include/python3.14) argument=$PYTHON_INCLUDE ;;
    # Meson takes wasm-ld for an ELF linker.
    -Wl,--start-group | -Wl,--end-group | -Wl,--as-needed | -Wl,--allow-shlib-undefined | -Wl,--no-undefined | -pthread) continue ;;
  esac
  arguments+=("$argument")
done
case $output in
  # No C library is linked: each undefined symbol becomes an import, which the host resolves by name.
  library) arguments+=(-nostdlib "-Wl,--no-entry,--experimental-pic,--unresolved-symbols=import-dynamic,--strip-all"
    "-Wl,--export-if-defined=__wasm_call_ctors" "$builtins") ;;
  # Only a build system's probes link a program.
  program) arguments+=(-nodefaultlibs -lc++ -lc++abi -lc "$builtins") ;;
esac
# Python's headers come last, so that they do not hide a package's own of the same name.
exec "${COMPILER[@]}" "${arguments[@]}" -I"$PYTHON_INCLUDE" -Wno-unused-command-line-argument
