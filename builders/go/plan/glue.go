package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// libraryGlue generates a file that has the runtime initialised before a library, which may use or replace
// http.DefaultTransport in its own initialisers.
func libraryGlue(name string) string {
	return "package " + name + "\n\nimport _ \"scission.io/runtime/function\"\n"
}

// glue generates the file that connects package main to the runtime. One package may serve several functions, so the
// file registers every export, and each function picks its entry point when it loads.
func glue(files []string) string {
	positions, offers, hasMain := token.NewFileSet(), "", false
	offer := func(name *ast.Ident, prefix string) {
		if place := positions.Position(name.Pos()); name.IsExported() {
			place.Filename = strings.TrimPrefix(place.Filename, source+"/")
			offers += fmt.Sprintf("\tscission_function.Register(%q, %q, %s%s)\n", name.Name, place, prefix, name.Name)
		}
	}
	for _, name := range files {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			// The compiler will report the error.
			return "package main\n"
		}
		for _, declaration := range file.Decls {
			if function, is := declaration.(*ast.FuncDecl); is && function.Recv == nil && function.Type.TypeParams == nil {
				hasMain = hasMain || function.Name.Name == "main"
				if function.Name.Name == "main" && function.Body != nil && len(function.Body.List) > 0 {
					warn(positions.Position(function.Name.Pos()), "func main does not run in a function; move what the handler needs from it to func init")
				}
				offer(function.Name, "")
			} else if general, is := declaration.(*ast.GenDecl); is && general.Tok == token.VAR {
				for _, spec := range general.Specs {
					for _, name := range spec.(*ast.ValueSpec).Names {
						offer(name, "&")
					}
				}
			}
		}
	}
	text := "package main\n\nimport scission_function \"scission.io/runtime/function\"\n\nvar _ = scission_function.Register\n\n"
	if text += "func init() {\n" + offers + "}\n"; !hasMain {
		text += "\nfunc main() {}\n"
	}
	return text
}
